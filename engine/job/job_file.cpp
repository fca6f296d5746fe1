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

/// A job of one scan is saved in the first, which earlier releases read.
constexpr int firstVersion = 1, formatVersion = 2;
constexpr int maxDepth = 8, maxKeys = 1000;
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
    if (version != firstVersion && version != formatVersion)
        throw InputError("\"{}\" must be the version number {} or {}, not {:.40}", versionKey, firstVersion,
                         formatVersion, version.dump());
}

Value valueFrom(const Option& option, const Json& json, const fs::path& folder) {
    if (json.is_number()) return json.get<double>();
    if (json.is_boolean() && option.type == OptionType::choice) return json.dump();
    if (json.is_string()) return parseValue(option, json.get<std::string>(), folder);
    if (json.is_array() && std::ranges::all_of(json, &Json::is_number)) return json.get<Numbers>();
    throw OptionError(option, "expected a number, a list of numbers or a string, not {:.80}", json.dump());
}

void checkKeys(const Json& object, std::string_view what, std::initializer_list<std::string_view> known) {
    if (!object.is_object()) throw InputError("{} must be an object, not {:.80}", what, object.dump());
    for (const auto& [key, value] : object.items())
        if (std::ranges::count(known, key) == 0)
            throw InputError("unknown key \"{:.80}\"; {} has \"{}\"", key, what, fmt::join(known, "\", \""));
}

ScanPlace placeFrom(const Json& json) {
    checkKeys(json, "a place", {"shift", "turn", "gain", "offset"});
    const auto number = [](const Json& value, std::string_view key) {
        if (!value.is_number() || std::abs(value.get<double>()) > 1e6)
            throw InputError("\"{}\" takes numbers from -1e6 to 1e6, not {:.80}", key, value.dump());
        return value.get<double>();
    };
    const auto orElse = [&](const char* key, double usual) { return number(json.value(key, Json(usual)), key); };
    const Json shift = json.value("shift", Json());
    if (!shift.is_array() || shift.size() != 3)
        throw InputError("\"shift\" must be [X, Y, Z], not {:.80}", shift.dump());
    const ScanPlace place{{number(shift[0], "shift"), number(shift[1], "shift"), number(shift[2], "shift")},
                          orElse("turn", 0),
                          orElse("gain", 1),
                          orElse("offset", 0)};
    if (place.gain < 1e-6) throw InputError("\"gain\" must be at least 1e-6, not {}", place.gain);
    return place;
}

/// Of a whole job, or of one of its scans.
Job scanAndOptionsFrom(const Json& root, const fs::path& folder) {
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

ScanInput inputFrom(const Json& given, const fs::path& folder) {
    const Json json = given.is_string() ? Json{{"scan", given}} : given;
    checkKeys(json, "each of \"scans\"", {"scan", "options", "place"});
    const Job own = scanAndOptionsFrom(json, folder);
    if (own.inputs.empty()) throw InputError("each of \"scans\" needs a \"scan\"");
    for (const auto& [name, value] : own.values())
        if (!mayDifferBetweenScans(name))
            throw OptionError(name, "all scans share it, so it goes in the job's own options");
    ScanInput input{.file = own.scan(), .values = own.values()};
    if (json.contains("place")) input.place = placeFrom(json["place"]);
    return input;
}

Job jobFrom(const Json& root, const fs::path& folder) {
    checkVersion(root);
    const bool several = root[versionKey] == formatVersion && root.contains("scans");
    checkKeys(root, "a job", {versionKey, several ? "scans" : "scan", "options"});
    Job job = scanAndOptionsFrom(root, folder);
    if (!several) return job;
    const Json& scans = root["scans"];
    if (!scans.is_array() || scans.size() < 2 || std::ssize(scans) > mostJoinedScans)
        throw InputError("\"scans\" must be a list of 2 to {} scans, not {:.80}", mostJoinedScans, scans.dump());
    for (const Json& scan : scans) job.inputs.push_back(inputFrom(scan, folder));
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

/// With no `folder`, paths are absolute.
Json optionsJson(const Job::Values& values, const fs::path& folder) {
    Json options = Json::object();
    for (const auto& [name, value] : values)
        options[name->name] = folder.empty() && isSource(&value) ? Json(sourceName(value)) : valueJson(value, folder);
    return options;
}

Json inputJson(const ScanInput& input, const fs::path& folder) {
    Json json{{"scan", folder.empty() ? Json(input.file.string()) : valueJson(input.file, folder)}};
    if (!input.values.empty()) json["options"] = optionsJson(input.values, folder);
    if (const auto& place = input.place)
        json["place"] = {{"shift", {place->shift.x, place->shift.y, place->shift.z}},
                         {"turn", place->turn},
                         {"gain", place->gain},
                         {"offset", place->offset}};
    return json;
}

int versionFor(const Job& job) {
    return job.inputs.size() > 1 ? formatVersion : firstVersion;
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
    Json root{{versionKey, versionFor(job)}};
    if (job.inputs.size() > 1)
        for (const ScanInput& input : job.inputs) root["scans"].push_back(inputJson(input, {}));
    else if (!job.scan().empty())
        root["scan"] = job.scan().string();
    root["options"] = optionsJson(job.values(), {});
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
        std::string text = fmt::format("{{\n  \"{}\": {},\n", versionKey, versionFor(job));
        std::vector<std::string> scans;
        scans.reserve(job.inputs.size());
        for (const ScanInput& input : job.inputs) scans.push_back("\n    " + inputJson(input, folder).dump());
        if (scans.size() > 1)
            text += fmt::format("  \"scans\": [{}\n  ],\n", fmt::join(scans, ","));
        else if (!job.scan().empty())
            text += fmt::format("  \"scan\": {},\n", valueJson(job.scan(), folder).dump());
        writeFile(file, fmt::format("{}  \"options\": {{{}\n  }}\n}}\n", text, fmt::join(lines, ",")), true);
    } catch (const Json::type_error&) {
        throw InputError("{}: the job can't be saved, because a file name in it is not valid UTF-8", file.string());
    }
}

}  // namespace tomodesk
