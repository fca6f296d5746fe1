// Jobs as JSON; docs/reference/jobs.md describes the format.
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/io/atomic_file.hpp"
#include "engine/io/text_file.hpp"
#include "engine/job/job.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/volume_output.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int formatVersion = 1, maxDepth = 8, maxKeys = 1000;
constexpr Index maxBytes = Index{1} << 20;
constexpr const char* versionKey = "tomodesk-job";

Json parseStrictly(const std::string& text) {
    std::vector<std::set<std::string>> keys;
    int keyCount = 0;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
        if (depth > maxDepth) throw InputError("it is nested more than {} deep", maxDepth);
        if (event == Json::parse_event_t::object_start) keys.emplace_back();
        if (event == Json::parse_event_t::object_end) keys.pop_back();
        if (event != Json::parse_event_t::key) return true;
        if (++keyCount > maxKeys) throw InputError("it has more than {} keys", maxKeys);
        if (!keys.back().insert(parsed.get<std::string>()).second)
            throw InputError("the key {} occurs twice", parsed.dump());
        return true;
    };
    try {
        return Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw InputError("it is not valid JSON: {:.300}", message.substr(message.find("] ") + 2));
    }
}

void checkVersion(const Json& root) {
    if (!root.is_object() || !root.contains(versionKey))
        throw InputError("it is not a tomodesk job: it has no \"{}\" key", versionKey);
    const Json& version = root[versionKey];
    if (version.is_number() && version.get<double>() > formatVersion)
        throw InputError("it is a job of version {}, and this tomodesk reads up to version {}; use a newer tomodesk",
                         version.dump(), formatVersion);
    if (version != formatVersion)
        throw InputError("\"{}\" must be the version number {}, not {:.40}", versionKey, formatVersion, version.dump());
}

Value valueFrom(const Option& option, const Json& json, const fs::path& folder) {
    if (json.is_number()) return json.get<double>();
    if (json.is_boolean() && option.type == OptionType::choice) return json.dump();
    if (json.is_string()) return parseValue(option, json.get<std::string>(), folder);
    if (json.is_array() && std::ranges::all_of(json, &Json::is_number)) return json.get<Numbers>();
    throw OptionError(option, "expected a number, a list of numbers or a string, not {:.80}", json.dump());
}

Job jobFrom(const Json& root, const fs::path& folder) {
    checkVersion(root);
    for (const auto& [key, value] : root.items())
        if (key != versionKey && key != "scan" && key != "options")
            throw InputError("unknown key \"{:.80}\"; a job has \"{}\", \"scan\" and \"options\"", key, versionKey);
    Job job;
    if (const auto scan = root.find("scan"); scan != root.end()) {
        if (!scan->is_string() || scan->get<std::string>().empty() ||
            scan->get<std::string>().find('\0') != std::string::npos)
            throw InputError("\"scan\" must be a path, not {:.80}", scan->dump());
        job.setScan(folder / scan->get<std::string>());
    }
    const Json options = root.value("options", Json::object());
    if (!options.is_object()) throw InputError("\"options\" must be an object, not {:.80}", options.dump());
    for (const auto& [name, value] : options.items())
        if (const Option& known = option(name); !value.is_null()) job.set(known, valueFrom(known, value, folder));
    return job;
}

/// Relative if the two are likely to be moved together.
fs::path pathFrom(const fs::path& folder, const fs::path& path) {
    const auto stepsUp = [](const fs::path& relative) { return std::ranges::count(relative, fs::path("..")); };
    if (fs::path inside = path.lexically_relative(folder); stepsUp(inside) == 0) return inside;
    std::error_code failed;
    const fs::path real = fs::weakly_canonical(folder, failed);
    const fs::path relative =
        (fs::weakly_canonical(path.parent_path(), failed) / path.filename()).lexically_relative(real);
    const bool shareOnlyTheRoot = stepsUp(relative) + 1 >= std::ranges::distance(real);
    return relative.empty() || stepsUp(relative) > 2 || shareOnlyTheRoot ? path : relative;
}

Json numberJson(double number) {
    return number == std::floor(number) && std::abs(number) < 1e15 ? Json(static_cast<Index>(number)) : Json(number);
}

Json valueJson(const Value& value, const fs::path& folder) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* number = std::get_if<double>(&value)) return numberJson(*number);
    // The dot keeps a file named "100" or "fbp" a file.
    if (const auto* path = std::get_if<fs::path>(&value)) return ("." / pathFrom(folder, *path)).string();
    Json list = Json::array();
    for (const double number : std::get<Numbers>(value)) list.push_back(numberJson(number));
    return list;
}

}  // namespace

Job loadJob(const fs::path& file) {
    const std::string text = readTextFile(file, maxBytes);
    try {
        // The paths belong to where the file really is, not to a link to it.
        return jobFrom(parseStrictly(text),
                       (fs::is_symlink(file) ? fs::canonical(file) : normalPath(file)).parent_path());
    } catch (const InputError& error) {
        throw InputError("{}: {}", file.string(), error.what());
    }
}

std::string jobJson(const Job& job) {
    Json root{{versionKey, formatVersion}};
    if (!job.scan().empty()) root["scan"] = job.scan().string();
    root["options"] = Json::object();
    for (const auto& [name, value] : job.values()) {
        root["options"][name->name] = isSource(&value) ? Json(sourceName(value)) : valueJson(value, {});
    }
    return root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string foundJson(const ResolvedJob& job) {
    Json all = Json::object();
    for (const FoundValue& found : job.found) {
        const Setting& setting = job.settings.at(found.option);
        Json& entry = all[found.option->name] = {{"value", valueJson(setting.value, {})},
                                                 {"origin", originName(setting.origin)},
                                                 {"evidence", found.evidence}};
        if (found.uncertainty) entry["uncertainty"] = *found.uncertainty;
    }
    return all.dump();
}

void saveJob(const Job& job, const fs::path& file) {
    const fs::path folder = normalPath(file).parent_path();
    try {
        // Laid out here so that each option takes one line.
        std::vector<std::string> lines;
        for (const Option& each : optionTable())
            if (const Value* value = job.find(each))
                lines.push_back(fmt::format("\n    \"{}\": {}", each.name, valueJson(*value, folder).dump()));
        std::string text = fmt::format("{{\n  \"{}\": {},\n", versionKey, formatVersion);
        if (!job.scan().empty()) text += fmt::format("  \"scan\": {},\n", valueJson(job.scan(), folder).dump());
        writeFile(file, fmt::format("{}  \"options\": {{{}\n  }}\n}}\n", text, fmt::join(lines, ",")), true);
    } catch (const Json::type_error&) {
        throw InputError("{}: the job can't be saved, because a file name in it is not valid UTF-8", file.string());
    }
}

}  // namespace tomodesk
