#include "engine/job/job.hpp"

#include "engine/job/options/typed_numbers.hpp"
#include "engine/job/options/words.hpp"

namespace tomodesk {
namespace {

/// Facilities number their scans, the flats and darks among them, so a level may be the name of the scan's neighbor.
void checkNamesNoScan(const Option& option, const std::string& text, const std::filesystem::path& scan) {
    if (!scan.empty() && parseNumber(text) > 0.0 && text != scan.filename())
        checkNamesNoFile(option, text, scan.parent_path());
}

}  // namespace

const std::filesystem::path& Job::scan() const {
    static const std::filesystem::path none;
    return inputs.empty() ? none : inputs.front().file;
}

Job& Job::setScan(const std::filesystem::path& scan) {
    inputs.clear();
    if (!scan.empty()) inputs.push_back({normalPath(scan)});
    return *this;
}

Job& Job::setScans(std::span<const std::filesystem::path> scans) {
    inputs.clear();
    for (const std::filesystem::path& scan : scans) {
        if (scan.empty() || isJobFile(scan))
            throw InputError("'{}' is no scan; only scans can be joined, and a saved job stands alone", scan.string());
        inputs.push_back({normalPath(scan)});
    }
    return *this;
}

Job& Job::setFrames(const Array& frames) {
    require(frames && frames.shape().count() > 0, "a scan has frames");
    inputs = {{.frames = frames}};
    return *this;
}

Job& Job::set(const Option& option, Value value) {
    values_.insert_or_assign(option, checkedValue(option, std::move(value)));
    return *this;
}

Job& Job::setText(const Option& option, std::string_view text) {
    set(option, parseValue(option, text));
    // Angles that were typed with a unit are in degrees by now.
    if (option == keys::angles && has(keys::angleUnit) && get(keys::angles) && endsInUnit(text))
        set(keys::angleUnit, std::string("deg"));
    return *this;
}

Job& Job::unset(const Option& option) {
    values_.erase(option);
    return *this;
}

const Value* Job::find(const Option& option) const {
    const auto found = values_.find(option);
    return found == values_.end() ? nullptr : &found->second;
}

std::string Job::text(const Option& option) const {
    const Value* value = find(option);
    return value ? formatValue(option, *value) : std::string();
}

std::vector<std::string> overlay(Job& job, const Edits& edits) {
    const Job before = withoutUnavailable(job);
    // By name, so a unit in the angles overrides their own option.
    for (const auto& [option, value] : edits) {
        const auto* text = std::get_if<std::string>(&value);
        if (text == nullptr)
            job.set(option, value);
        else if (*text == "default")
            job.unset(option);
        else
            job.setText(option, *text);
        if (text != nullptr && option->type == OptionType::numberOrFile) checkNamesNoScan(option, *text, job.scan());
    }
    const Job remaining = withoutUnavailable(job);
    std::vector<std::string> warnings;
    for (const auto& [option, value] : before.values()) {
        if (edits.contains(option) || remaining.has(option) || !job.has(option)) continue;
        job.unset(option);
        warnings.push_back(fmt::format("The job's {}{} is left out, since the options given rule it out.", option,
                                       before.as<InMemory>(option) ? "" : " " + before.text(option)));
    }
    return warnings;
}

std::string unavailability(const Option& wanted, Command command,
                           const std::function<const Value*(const Option&)>& chosen) {
    if (!wanted.belongsTo(command)) return fmt::format("tomodesk {} doesn't take this option", commandName(command));
    for (const Condition& condition : conditionsOf(wanted)) {
        const Option& other = condition.option;
        if (!other.belongsTo(command)) continue;
        const Value* value = chosen(other);
        std::string inherited = unavailability(other, command, chosen);
        if (condition.values.empty()) {
            if (value != nullptr && inherited.empty()) return fmt::format("it can't be used with {}", other);
            continue;
        }
        if (!inherited.empty()) return inherited;
        if (value == nullptr && other.fallback) value = &*other.fallback;
        // A step whose default depends on the data is still off for the options that tune it.
        static const Value off = std::string("off");
        if (value == nullptr && std::ranges::count(other.choices, "off") > 0) value = &off;
        if (value != nullptr && std::ranges::count(condition.values, std::get<std::string>(*value)) == 0)
            return fmt::format("it applies to {} {}, but not to {}", other, alternatives(condition.values),
                               std::get<std::string>(*value));
    }
    return {};
}

Job withoutUnavailable(Job job) {
    const auto chosen = [&](const Option& option) { return job.find(option); };
    for (const Option& each : optionTable())
        if (job.has(each) && each.belongsTo(Command::reconstruct) &&
            !unavailability(each, Command::reconstruct, chosen).empty())
            job.unset(each);
    return job;
}

bool mayDifferBetweenScans(const Option& option) {
    if (std::ranges::count(keys::seriesSection.options, OptionId(option)) > 0 || option == keys::estimate) return false;
    return option.step == Step::scan || option.step == Step::geometry || option.step == Step::align ||
           option.step == Step::correct || std::ranges::count(keys::extentSection.options, OptionId(option)) > 0;
}

bool isJobFile(const std::filesystem::path& path) {
    return hasExtension(path, ".json");
}

Job openJob(const std::filesystem::path& path) {
    return isJobFile(path) ? loadJob(path) : Job(path);
}

std::string_view version() {
    return TOMODESK_VERSION;
}

}  // namespace tomodesk
