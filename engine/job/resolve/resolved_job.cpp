#include "engine/job/resolve/resolved_job.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "engine/io/rtk_geometry.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/words.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/given_angles.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// `chosen` gives an option's value, or null for its default.
std::string unavailability(const Option& wanted, Command command,
                           const std::function<const Value*(std::string_view)>& chosen) {
    if (!wanted.belongsTo(command)) return fmt::format("tomodesk {} doesn't take this option", commandName(command));
    for (const Condition& condition : wanted.conditions) {
        const Option& other = option(condition.option);
        if (!other.belongsTo(command)) continue;
        const Value* value = chosen(other.name);
        std::string inherited = unavailability(other, command, chosen);
        if (condition.values.empty()) {
            if (value != nullptr && inherited.empty()) return fmt::format("it can't be used with --{}", other.name);
            continue;
        }
        if (!inherited.empty()) return inherited;
        if (value == nullptr && other.fallback) value = &*other.fallback;
        if (value != nullptr && std::ranges::count(condition.values, std::get<std::string>(*value)) == 0)
            return fmt::format("it applies to --{} {}, but not to {}", other.name, alternatives(condition.values),
                               std::get<std::string>(*value));
    }
    return {};
}

bool isZeroDistance(std::string_view name, const Value& value) {
    return (name == "source-axis" || name == "source-detector") && std::get<double>(value) == 0;
}

void resolveBeam(ResolvedJob& job, const StatedGeometry& stated) {
    if (stated.beam) fill(job, "beam", beamName(*stated.beam), Origin::file);
    const bool distances = job.get<double>("source-axis").value_or(stated.sourceAxis.value_or(0)) > 0 ||
                           job.get<double>("source-detector").value_or(stated.sourceDetector.value_or(0)) > 0;
    fill(job, "beam", beamName(distances ? Beam::cone : Beam::parallel));
}

void refuseUnavailable(ResolvedJob& job) {
    for (const Option& each : optionTable()) {
        const Value* value = job.find(each.name);
        if (value == nullptr) continue;
        const std::string reason = job.whyUnavailable(each);
        if (reason.empty()) continue;
        if (!isZeroDistance(each.name, *value)) addError(job, OptionError(each.name, "{}", reason));
        job.settings.erase(std::string(each.name));
    }
}

/// Until the pipeline has found them, options that are auto follow the file or the default.
void setAutomaticAside(ResolvedJob& job) {
    for (const std::string name : {"center", "tilt", "cupping"}) {
        if (!job.get<std::string>(name)) continue;
        job.settings.erase(name);
        if (job.command != Command::reconstruct)
            addError(job, OptionError(name, "tomodesk {} needs a number; tomodesk calibrate finds it in a scan",
                                      commandName(job.command)));
    }
}

/// Reversed rows are a half turn and a mirroring.
void fillFlips(ResolvedJob& job, const StatedGeometry& stated) {
    if (stated.rowsReversed) fill(job, "rotate-images", std::string("180"), Origin::file);
    if (stated.rowsReversed != stated.columnsReversed) fill(job, "mirror-images", std::string("on"), Origin::file);
}

void fillFromFile(ResolvedJob& job, const StatedGeometry& stated, const Framing& turn) {
    for (const auto& [name, warning, fatal] : stated.doubts) {
        const auto given = job.settings.find(name);
        if (given != job.settings.end() && given->second.origin == Origin::typed) continue;
        if (!job.whyUnavailable(option(name)).empty()) continue;
        if (fatal)
            addError(job, OptionError(name, "{}; mend that, or give this option", warning));
        else
            job.warnings.push_back(warning);
    }
    if (stated.directionGuessed && !job.find("angles")) fill(job, "reverse-angles", std::string("off"), Origin::file);
    const auto take = [&](std::string_view name, std::optional<double> number) {
        if (number) attempt(job, name, [&] { fill(job, name, *number, Origin::file); });
    };
    take("source-axis", stated.sourceAxis), take("source-detector", stated.sourceDetector);
    take("axis-tilt", stated.axisTilt);
    // These describe the frames as they are stored, and mean nothing after a quarter turn.
    if (turn.rotation % 180 == 0) {
        const bool upsideDown = turn.rotation == 180, sidesSwapped = upsideDown != turn.mirrored;
        const auto from = [](std::optional<double> value, bool reversed, double end) {
            return value && reversed ? end - *value : value;
        };
        take("center", from(stated.center, sidesSwapped, job.frames.columns - 1));
        take("center-row", from(stated.centerRow, upsideDown, job.frames.rows - 1));
        take("tilt", from(stated.tilt, turn.mirrored, 0));
    }
    if (!stated.pixelWidth) return;
    Numbers pixel{*stated.pixelWidth, stated.pixelHeight.value_or(*stated.pixelWidth)};
    if (turn.rotation % 180 != 0) std::swap(pixel[0], pixel[1]);
    attempt(job, "pixel-size", [&] { fill(job, "pixel-size", pixel, Origin::file); });
}

void checkFilesExist(ResolvedJob& job) {
    for (const auto& [name, setting] : job.settings) {
        const auto* path = std::get_if<fs::path>(&setting.value);
        std::error_code failed;
        if (path == nullptr || fs::exists(*path, failed)) continue;
        const std::string syntax = valueSyntax(option(name));
        addError(job,
                 OptionError(name, "{}: {}{}", path->string(), failed ? failed.message() : "no such file or folder",
                             syntax == "FILE" ? "" : "; expected " + syntax));
    }
}

void resolveAlgorithm(ResolvedJob& job) {
    if (const auto window = job.get<std::string>("filter"))
        if (const auto parameter = defaultWindowParameter(*window)) fill(job, "filter-parameter", *parameter);
    if (!job.iterative()) return;
    fill(job, "iterations", static_cast<double>(solverTraits(job.choice("algorithm")).defaultIterations));
    const auto least = job.get<double>("min"), most = job.get<double>("max");
    if (least && most && *least > *most) addError(job, OptionError("min", "{} is above --max {}", *least, *most));
    if (job.get<double>("relaxation") >= 2) addError(job, OptionError("relaxation", "it must be below 2"));
    const Index views = std::ssize(job.selection.views);
    if (views > 0 && job.get<double>("subsets") > views)
        addError(job, OptionError("subsets", "{} is more than the {} views in use", job.number("subsets"), views));
    if (job.find("matrix") && job.get<std::string>("start"))
        addError(job, OptionError("start", "fbp needs a geometry, which --matrix replaces; start from a volume"));
}

void checkOutputWindow(ResolvedJob& job) {
    if (const auto ends = job.get<Numbers>("output-window"); ends && !((*ends)[0] < (*ends)[1]))
        addError(job, OptionError("output-window", "LOW, {}, must be below HIGH, {}", (*ends)[0], (*ends)[1]));
}

Index viewsInFiles(const Job& job) {
    if (const auto* file = std::get_if<fs::path>(job.find("vectors")))
        return blaming("vectors", [&] {
            return hasExtension(*file, ".xml") ? RtkGeometry(*file).viewCount() : std::ssize(readVectors(*file));
        });
    if (const auto* file = std::get_if<fs::path>(job.find("angles")))
        return blaming("angles", [&] { return angleCount(*file, job.find("angle-lines")); });
    throw OptionError("views", "the number of views is needed");
}

}  // namespace

std::string_view originName(Origin origin) {
    constexpr std::array names{"file", "found", "typed", "default"};
    return names.at(static_cast<int>(origin));
}

void ResolvedJob::check() const {
    if (!errors.empty()) throw OptionError(errors[0].option(), "{}", errors[0].reason());
}

std::string ResolvedJob::whyUnavailable(const Option& option) const {
    return unavailability(option, command, [this](std::string_view name) { return find(name); });
}

const Value* ResolvedJob::find(std::string_view name) const {
    const auto found = settings.find(name);
    return found == settings.end() ? nullptr : &found->second.value;
}

bool isAutomatic(const Job& job, std::string_view name) {
    return std::get_if<std::string>(job.find(name)) != nullptr && job.text(name) == "auto";
}

Job settledJob(Job job, const ResolvedJob& resolved) {
    for (const char* name : {"center", "tilt", "cupping"})
        if (isAutomatic(job, name)) job.unset(name);
    for (const FoundValue& found : resolved.found) job.set(found.option, found.value);
    return job;
}

Job withoutUnavailable(Job job) {
    const auto chosen = [&](std::string_view name) { return job.find(name); };
    for (const Option& each : optionTable())
        if (each.belongsTo(Command::reconstruct) && !unavailability(each, Command::reconstruct, chosen).empty())
            job.unset(each.name);
    return job;
}

void fill(ResolvedJob& job, std::string_view name, Value value, Origin origin) {
    if (job.find(name) || !job.whyUnavailable(option(name)).empty()) return;
    job.settings.emplace(name, Setting{checkedValue(option(name), std::move(value)), origin});
}

OptionError blame(std::string_view name, const InputError& error) {
    const std::string_view message = error.what(), flag = message.substr(0, message.find_first_of(": "));
    if (!flag.starts_with("--") || !findOption(flag.substr(2))) return OptionError(name, "{}", message);
    const auto reason = message.substr(std::min(message.find_first_not_of(": ", flag.size()), message.size()));
    return OptionError(flag.substr(2), "{}{}", reason.starts_with("is ") ? "it " : "", reason);
}

void addError(ResolvedJob& job, const OptionError& error) {
    if (std::ranges::count(job.errors, error.option(), &OptionError::option) == 0) job.errors.push_back(error);
}

ResolvedJob resolveJob(const Job& job, Command command, Shape stored, const StatedGeometry& stated) {
    ResolvedJob resolved{.command = command};
    for (const auto& [name, value] : job.values()) resolved.settings.emplace(name, Setting{value, Origin::typed});
    resolveKindOfScan(resolved, stated);
    resolveBeam(resolved, stated);
    refuseUnavailable(resolved);
    setAutomaticAside(resolved);
    fillFlips(resolved, stated);
    const Framing turn = wholeFrames(resolved);
    resolved.frames = turn.turned(stored);
    fillFromFile(resolved, stated, turn);
    for (const Option& each : optionTable())
        if (each.fallback) fill(resolved, each.name, *each.fallback);
    checkFilesExist(resolved);

    const bool selected = resolveSelection(resolved);
    if (resolveGeometry(resolved, stated) && selected) {
        resolved.geometry = framed(resolved.scanGeometry, framing(resolved));
        if (option("size").belongsTo(command)) attempt(resolved, "voxel-size", [&] { resolveGrid(resolved); });
    }
    resolveAlgorithm(resolved);
    checkOutputWindow(resolved);
    return resolved;
}

ResolvedJob resolveWithoutScan(const Job& job, Command command) {
    const auto* detector = std::get_if<Numbers>(job.find("detector"));
    if (detector == nullptr) throw OptionError("detector", "the detector's size is needed, as COLUMNSxROWS");
    const Index views = job.has("views") ? static_cast<Index>(std::get<double>(*job.find("views"))) : viewsInFiles(job);
    return resolveJob(job, command, {static_cast<Index>((*detector)[0]), static_cast<Index>((*detector)[1]), views},
                      {});
}

}  // namespace tomodesk
