#include "engine/run/outputs/whole_job.hpp"

#include "engine/io/writers/reduction.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"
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
    for (const VolumeStep& step : volumeSteps())
        if (job.outputs.contains(step.output))
            checkSmallOutput(step.output, job.outputs.at(step.output), step.extension, run.overwrite);
    // Its warnings wait for the search, which may settle them.
    resolved.check();
    if (!run.ranks->leads()) return;
    // An earlier run's draft may hold the room that this one needs.
    std::error_code absent;
    const bool earlier = fs::exists(CheckpointFolder::of(job.outputs.at(keys::output)), absent);
    checkVolumeOutput(job, resolved, run.overwrite, earlier ? Shape{1, 1, 1} : resolved.grid.size, keys::size);
}

void takeSteps(const Job& job, const FileRun& run, Progress& progress) {
    for (const VolumeStep& step : volumeSteps())
        if (job.outputs.contains(step.output)) step.write(job.outputs.at(step.output), job, run.overwrite, progress);
}

}  // namespace

Outcome runJob(const Job& job, const FileRun& run, Progress& progress) {
    Runner runner;
    return (job.has(keys::viewsPerVolume) ? runSeries : runVolume)(job, run, runner, progress);
}

Outcome runVolume(const Job& given, const FileRun& run, Runner& runner, Progress& progress) {
    const Job job = jobToRun(given, run);
    checkOutputs(job, run, runner.opener);
    if (run.dryRun) {
        Outcome outcome{runner.opener.searched(job, progress).resolved, runner.forecast(job, run)};
        outcome.forecast->check();
        return outcome;
    }
    const WrittenVolume written = runner.reconstruct(job, run, progress);
    if (!run.ranks->leads()) return {.written = written};
    takeSteps(job, run, progress);
    Outcome outcome{.resolved = runner.opener.open(job).resolved, .written = written};
    outcome.resolved.decoded = {};
    for (JoinedScan& part : outcome.resolved.parts) {
        ResolvedJob alone = *part.job;
        alone.decoded = {};
        part.job = std::make_shared<ResolvedJob>(std::move(alone));
    }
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
    outcome_.written.window =
        writeVolume(volumeOutput(job_, outcome_.resolved, job_.outputs.at(keys::output), run_.overwrite),
                    openVolume(floats_, progress).values, outcome_.written.grid, progress);
    fs::remove(floats_);
    takeSteps(job_, run_, progress);
    return outcome_;
}

}  // namespace tomodesk
