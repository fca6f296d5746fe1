#include "engine/job/resolve/resolved_job.hpp"

#include <algorithm>
#include <array>

#include "engine/io/rtk_geometry.hpp"
#include "engine/io/sources.hpp"
#include "engine/io/words.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/given_angles.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/resolve/sought_geometry.hpp"
#include "engine/job/volume_output.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void resolveBeam(ResolvedJob& job, const StatedGeometry& stated) {
    if (stated.beam) fill(job, keys::beam, beamName(*stated.beam), Origin::file);
    const bool distances = job.get(keys::sourceAxis).value_or(stated.sourceAxis.value_or(0)) > 0 ||
                           job.get(keys::sourceDetector).value_or(stated.sourceDetector.value_or(0)) > 0;
    fill(job, keys::beam, beamName(distances || seeksDistance(job) ? Beam::cone : Beam::parallel));
}

void refuseUnavailable(ResolvedJob& job) {
    for (const Option& each : optionTable()) {
        const std::string reason = job.has(each) ? job.whyUnavailable(each) : "";
        if (reason.empty()) continue;
        if (!each.is(zeroIsAbsent) || job.as<double>(each) != 0) addError(job, OptionError(each, "{}", reason));
        job.settings.erase(each);
    }
}

/// Until the search has found them, options that are auto follow the file or the default.
void setAutomaticAside(ResolvedJob& job) {
    for (const Option& each : optionTable()) {
        if (!each.canBeSought() || !job.as<std::string>(each)) continue;
        job.settings.erase(each);
        if (job.command != Command::reconstruct)
            addError(job, OptionError(each, "tomodesk {} needs a number; tomodesk calibrate finds it in a scan",
                                      commandName(job.command)));
    }
}

/// Reversed rows are a half turn and a mirroring.
void fillFlips(ResolvedJob& job, const StatedGeometry& stated) {
    if (stated.rowsReversed) fill(job, keys::rotateImages, std::string("180"), Origin::file);
    if (stated.rowsReversed != stated.columnsReversed) fill(job, keys::mirrorImages, std::string("on"), Origin::file);
}

void fillFromFile(ResolvedJob& job, const StatedGeometry& stated, const Framing& turn) {
    for (const auto& [name, warning, fatal] : stated.doubts) {
        if (job.origin(name) == Origin::typed || !job.whyUnavailable(name).empty()) continue;
        if (name == keys::flat) job.findings.push_back({.kind = "flat", .problem = warning, .option = name});
        if (fatal)
            addError(job, OptionError(name, "{}; mend that, or give this option", warning));
        else
            job.warnings.push_back(warning);
    }
    if (stated.directionGuessed && !job.has(keys::angles))
        fill(job, keys::reverseAngles, std::string("off"), Origin::file);
    const auto take = [&](const Option& name, std::optional<double> number) {
        if (number) attempt(job, name, [&] { fill(job, name, *number, Origin::file); });
    };
    take(keys::sourceAxis, stated.sourceAxis);
    take(keys::sourceDetector, stated.sourceDetector);
    take(keys::axisTilt, stated.axisTilt);
    take(keys::helicalPitch, stated.helicalPitch);
    job.statedHeight = stated.height;
    job.connectedScans = stated.connectedScans;
    if (job.connectedScans > 1) job.warnings.push_back(connectedScansWarning(job.connectedScans));
    // These describe the frames as they are stored, and mean nothing after a quarter turn.
    if (turn.rotation % 180 == 0) {
        const bool upsideDown = turn.rotation == 180, sidesSwapped = upsideDown != turn.mirrored;
        const auto from = [](std::optional<double> value, bool reversed, double end) {
            return value && reversed ? end - *value : value;
        };
        take(keys::center, from(stated.center, sidesSwapped, job.frames.columns - 1));
        take(keys::centerRow, from(stated.centerRow, upsideDown, job.frames.rows - 1));
        take(keys::tilt, from(stated.tilt, turn.mirrored, 0));
    }
    if (!stated.pixelWidth) return;
    Numbers pixel{*stated.pixelWidth, stated.pixelHeight.value_or(*stated.pixelWidth)};
    if (turn.rotation % 180 != 0) std::swap(pixel[0], pixel[1]);
    attempt(job, keys::pixelSize, [&] { fill(job, keys::pixelSize, pixel, Origin::file); });
}

void checkFilesExist(ResolvedJob& job) {
    for (const auto& [name, setting] : job.settings) {
        const auto* path = std::get_if<fs::path>(&setting.value);
        std::error_code failed;
        if (path == nullptr || fs::exists(*path, failed)) continue;
        const std::string syntax = valueSyntax(name);
        addError(job,
                 OptionError(name, "{}: {}{}", path->string(), failed ? failed.message() : "no such file or folder",
                             syntax == "FILE" ? "" : "; expected " + syntax));
    }
}

Index viewsInFiles(const Job& job) {
    if (const Value* source = job.source(keys::vectors))
        return blaming(keys::vectors, [&] {
            return hasExtension(sourceName(*source), ".xml") ? RtkGeometry(sourceName(*source)).viewCount()
                                                             : std::ssize(vectorsIn(*source));
        });
    if (const Value* source = job.source(keys::angles))
        return blaming(keys::angles, [&] { return angleCount(*source, job.get(keys::angleLines)); });
    throw OptionError(keys::views, "the number of views is needed");
}

}  // namespace

std::string_view originName(Origin origin) {
    constexpr std::array names{"file", "found", "typed", "default"};
    return names.at(static_cast<int>(origin));
}

std::string ResolvedJob::whyUnavailable(const Option& option) const {
    return unavailability(option, command, [this](const Option& other) { return find(other); });
}

bool isAutomatic(const Job& job, const Option& option) {
    return option.canBeSought() && job.as<std::string>(option);
}

Job settledJob(Job job, const ResolvedJob& resolved) {
    for (const Option& each : optionTable())
        if (isAutomatic(job, each)) job.unset(each);
    for (const FoundValue& found : resolved.found) job.set(found.option, found.value);
    job.learned = resolved.learned;
    if (resolved.decoded && !job.inputs.empty()) job.inputs.front().frames = resolved.decoded;
    if (!resolved.parts.empty()) job.inputs.clear();
    for (const JoinedScan& part : resolved.parts) {
        ScanInput& input = job.inputs.emplace_back(part.input);
        for (const FoundValue& found : part.job->found) input.values.insert_or_assign(found.option, found.value);
        std::erase_if(input.values, [](const auto& entry) {
            return entry.first->canBeSought() && std::holds_alternative<std::string>(entry.second);
        });
        input.learned = part.job->learned;
        if (part.job->decoded) input.frames = part.job->decoded;
        if (resolved.placed) input.place = part.place;
    }
    return job;
}

std::string connectedScansWarning(Index count) {
    return fmt::format(
        "This is one of {} connected scans; the others are not joined to it. Their folder opens them as one.", count);
}

void fill(ResolvedJob& job, const Option& option, Value value, Origin origin) {
    if (job.has(option) || !job.whyUnavailable(option).empty()) return;
    job.settings.emplace(option, Setting{checkedValue(option, std::move(value)), origin});
}

ResolvedJob resolveJob(const Job& job, Command command, Shape stored, const StatedGeometry& stated) {
    ResolvedJob resolved;
    resolved.command = command;
    resolved.learned = job.learned;
    for (const auto& [name, value] : job.values()) resolved.settings.emplace(name, Setting{value, Origin::typed});
    resolveKindOfScan(resolved, stated);
    resolveBeam(resolved, stated);
    refuseUnavailable(resolved);
    setAutomaticAside(resolved);
    fillFlips(resolved, stated);
    const Framing turn = wholeFrames(resolved);
    resolved.frames = turn.turned(stored);
    fillFromFile(resolved, stated, turn);
    startDistances(resolved, job);
    // The operator on its own keeps its documented formula unless asked.
    if (command == Command::project || command == Command::backproject)
        fill(resolved, keys::projector, std::string("direct"));
    for (const Option& each : optionTable())
        if (each.fallback) fill(resolved, each, *each.fallback);
    checkFilesExist(resolved);

    if (const auto heights = resolved.get(keys::heights); heights && heights->size() > 1)
        addError(resolved, OptionError(keys::heights, "it holds {}, but there is one scan", heights->size()));
    const bool selected = resolveSelection(resolved);
    if (resolveGeometry(resolved, stated) && selected) {
        resolved.geometry = framed(resolved.scanGeometry, framing(resolved));
        if (keys::size.belongsTo(command)) attempt(resolved, keys::voxelSize, [&] { resolveGrid(resolved); });
        applyMotion(resolved);
    }
    resolveMethod(resolved.method(), resolved, std::ssize(resolved.selection.views));
    attempt(resolved, keys::outputWindow, [&] { outputWindowOf(resolved); });
    return resolved;
}

ResolvedJob resolveWithoutScan(const Job& job, Command command) {
    const auto detector = job.get(keys::detector);
    if (!detector) throw OptionError(keys::detector, "the detector's size is needed, as COLUMNSxROWS");
    const Index views = job.has(keys::views) ? static_cast<Index>(job.number(keys::views)) : viewsInFiles(job);
    return resolveJob(job, command, {static_cast<Index>((*detector)[0]), static_cast<Index>((*detector)[1]), views},
                      {});
}

}  // namespace tomodesk
