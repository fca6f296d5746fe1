#include "engine/job/job.hpp"

#include "engine/job/options/typed_numbers.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

const Option& knownOption(std::string_view name) {
    if (const Option* found = findOption(name)) return *found;
    std::vector<std::string_view> names;
    for (const Option& each : optionTable()) names.push_back(each.name);
    throw InputError("there is no option {}.{}", excerpt(name), suggestion(name, names));
}

std::string shellWord(std::string_view text) {
    constexpr std::string_view safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,:/";
    if (!text.empty() && text.find_first_not_of(safe) == text.npos) return std::string(text);
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
    return quoted + "'";
}

}  // namespace

void Job::setScan(const std::filesystem::path& scan) {
    scan_ = scan.empty() ? scan : normalPath(scan);
}

Job& Job::set(std::string_view name, Value value) {
    values_.insert_or_assign(std::string(name), checkedValue(knownOption(name), std::move(value)));
    return *this;
}

Job& Job::setText(std::string_view name, std::string_view text) {
    set(name, parseValue(knownOption(name), text));
    // Angles that were typed with a unit are in degrees by now.
    if (name == "angles" && has("angle-unit") && std::holds_alternative<Numbers>(*find(name)) && endsInUnit(text))
        set("angle-unit", std::string("deg"));
    return *this;
}

Job& Job::unset(std::string_view name) {
    values_.erase(std::string(knownOption(name).name));
    return *this;
}

const Value* Job::find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : &found->second;
}

std::string Job::text(std::string_view name) const {
    const Value* value = find(name);
    return value ? formatValue(option(name), *value) : std::string();
}

bool isJobFile(const std::filesystem::path& path) {
    return hasExtension(path, ".json");
}

Job openJob(const std::filesystem::path& path) {
    return isJobFile(path) ? loadJob(path) : Job(path);
}

std::string commandLine(const Job& job, const std::filesystem::path& output) {
    std::string line = "tomodesk reconstruct " + shellWord(job.scan().string());
    for (const Option& each : optionTable())
        if (job.has(each.name)) line += fmt::format(" --{}={}", each.name, shellWord(job.text(each.name)));
    return line + " --output=" + shellWord(output.string());
}

}  // namespace tomodesk
