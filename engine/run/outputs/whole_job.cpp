#include "engine/run/outputs/whole_job.hpp"

#include "engine/io/bytes/output_place.hpp"
#include "engine/io/writers/reduction.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"
#include "engine/run/outputs/finished_volume.hpp"
#include "engine/run/outputs/time_series.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/runner.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void checkOutputs(const Job& job, const FileRun& run, Opener& opener) {
    const ResolvedJob resolved = opener.open(job).resolved;
    std::vector<fs::path> inputs = opener.inputFiles(job);
    inputs.push_back(run.jobFile);
    checkOutputsSpare(job, inputs);
    checkSteps(job, {1, 1, 1}, run.overwrite);
    // Its warnings wait for the search, which may settle them.
    resolved.check();
    if (!run.ranks->leads()) return;
    // An earlier run's draft may hold the room that this one needs.
    std::error_code absent;
    const bool earlier = fs::exists(CheckpointFolder::of(job.outputs.at(keys::output)), absent);
    checkVolumeOutput(job, resolved, run.overwrite, earlier ? Shape{1, 1, 1} : resolved.grid.size, keys::size);
}

/// Where the volume waits to be shaped. The name is fixed, so that a run can go on from its checkpoint.
fs::path unshapedFile(const Job& job) {
    return resolvedOutput(job.outputs.at(keys::output)).concat(".unshaped.mha");
}

Job withoutShaping(Job job) {
    job.outputs = {{keys::output, unshapedFile(job)}};
    for (const Section* section : {&keys::shapeSection, &keys::outputSection})
        for (const Option& each : section->options) job.unset(each);
    return job;
}

void writeShaped(const Job& job, const FileRun& run, Outcome& outcome, Progress& progress) {
    const fs::path file = unshapedFile(job);
    try {
        const Volume plain = openVolume(file, progress);
        const ShapedVolume shaped =
            shapeVolume({plain.values, plain.grid, plain.unit}, job, volumeMemory(job), progress);
        VolumeOutput output = volumeOutput(job, outcome.resolved, job.outputs.at(keys::output), run.overwrite);
        output.unit = outcome.unit = shaped.unit;
        outcome.original = shaped.original;
        progress.beginStage("write");
        outcome.written.grid = shaped.grid;
        outcome.written.window = writeVolume(output, shaped.values, shaped.grid, progress);
    } catch (...) {
        if (std::error_code absent; !file.filename().native().starts_with(draftPrefix) && fs::exists(file, absent))
            progress.warn(fmt::format("The volume as it was reconstructed is kept in {}.", file.string()));
        throw;
    }
    fs::remove(file);
}

void takeSteps(const Job& job, const FileRun& run, Outcome& outcome, Progress& progress) {
    const auto open = [&] {
        Volume written = openVolume(job.outputs.at(keys::output), progress);
        written.original = outcome.original;
        return written;
    };
    FinishedVolume volume(job, open, run.overwrite, progress);
    for (const FoundValue& found : outcome.resolved.found)
        if (!found.confirms)
            volume.findings.push_back(
                fmt::format("Found {} {}: {}.", found.option, formatValue(found.option, found.value), found.evidence));
    try {
        takeSteps(volume);
        if (run.measure) volume.analysis();
    } catch (const InputError&) {
        progress.warn(fmt::format("The volume is kept in {}, and can be measured from there.",
                                  job.outputs.at(keys::output).string()));
        throw;
    }
    outcome.measures = volume.measures();
}

}  // namespace

Outcome runJob(const Job& job, const FileRun& run, Progress& progress) {
    Runner runner;
    return (isSeries(job) ? runSeries : runVolume)(job, run, runner, progress);
}

Outcome runVolume(const Job& given, const FileRun& run, Runner& runner, Progress& progress) {
    const Job job = jobToRun(given, run);
    checkOutputs(job, run, runner.opener);
    if (run.dryRun) {
        Outcome outcome{runner.opener.searched(job, progress).resolved, runner.forecast(job, run)};
        outcome.forecast->check();
        return outcome;
    }
    const WrittenVolume written = runner.reconstruct(shapesVolume(job) ? withoutShaping(job) : job, run, progress);
    if (!run.ranks->leads()) return {.written = written};
    Outcome outcome{.resolved = runner.opener.open(job).resolved, .written = written};
    outcome.resolved.decoded = {};
    for (JoinedScan& part : outcome.resolved.parts) {
        ResolvedJob alone = *part.job;
        alone.decoded = {};
        part.job = std::make_shared<ResolvedJob>(std::move(alone));
    }
    if (shapesVolume(job)) writeShaped(job, run, outcome, progress);
    takeSteps(job, run, outcome, progress);
    return outcome;
}

WaitingVolume::WaitingVolume(Job job, FileRun run, fs::path floats, Progress& progress, Runner* runner)
    : job_(std::move(job)), run_(std::move(run)), floats_(std::move(floats)) {
    if (job_.has(keys::viewsPerVolume) && !job_.has(keys::time))
        throw OptionError(keys::viewsPerVolume, "several time series share a range only if {} gives it",
                          keys::outputWindow);
    Runner own;
    if (runner == nullptr) runner = &own;
    checkOutputs(job_, run_, runner->opener);
    Job asFloats = Job(job_).unset(keys::outputType);
    asFloats.outputs = {{keys::output, floats_}};
    // Nothing could go on from a checkpoint, since the floats' folder goes with the batch.
    outcome_ = runVolume(asFloats, {.checkpointSeconds = INFINITY}, *runner, progress);
    range_ = findWindow(openVolume(floats_, progress).values, progress);
}

Outcome WaitingVolume::write(ValueWindow window, Progress& progress) {
    job_.set(keys::outputWindow, Numbers{window.low, window.high});
    for (const Option& each : keys::outputSection.options)
        outcome_.resolved.settings.insert_or_assign(each, Setting{*job_.find(each), Origin::typed});
    progress.beginStage("write");
    VolumeOutput output = volumeOutput(job_, outcome_.resolved, job_.outputs.at(keys::output), run_.overwrite);
    output.unit = outcome_.unit;
    outcome_.written.window =
        writeVolume(output, openVolume(floats_, progress).values, outcome_.written.grid, progress);
    fs::remove(floats_);
    takeSteps(job_, run_, outcome_, progress);
    return outcome_;
}

}  // namespace tomodesk
