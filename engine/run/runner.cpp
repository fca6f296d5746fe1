#include "engine/run/runner.hpp"

#include <future>
#include <ranges>

#include "engine/job/input/input_files.hpp"
#include "engine/job/volume_output.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"
#include "engine/run/drivers/solver_slabs.hpp"

namespace tomodesk {
namespace {

/// Each rank has read other rows, and may have seen other faults.
void shareWarnings(Ranks& ranks, Progress& progress) {
    std::string own;
    for (const std::string& warning : progress.warnings()) own += warning + '\0';
    for (const std::string& text : ranks.gatherText(own))
        for (const auto warning : std::views::split(text, '\0'))
            if (!warning.empty()) progress.warn({warning.begin(), warning.end()});
}

}  // namespace

RunKey RunKey::of(const OpenedJob& job) {
    RunKey key{job.source.key()};
    for (const auto& [option, setting] : job.resolved.settings) {
        if (option != keys::iterations || finishesByPlanes(job.resolved)) key.values.emplace(option, setting.value);
        if (isSource(&setting.value)) key.files.push_back(FileStamp::ofValue(&setting.value));
    }
    return key;
}

Workspace Runner::workspaceFor(const OpenedJob& job, const std::filesystem::path& output, Ranks::Place place) {
    return device_.workspace(job, [this] { dropResults(); }, output, place);
}

void Runner::dropResults() {
    kept_.drop();
    slabs_->drop();
    iterations_->drop();
    solverSlabs_->drop();
}

RunDriver& Runner::driverFor(const OpenedJob& job) {
    if (!job.resolved.iterative()) return *slabs_;
    return finishesByPlanes(job.resolved) ? *solverSlabs_ : *iterations_;
}

void Runner::forget() {
    dropResults();
    opener.forget();
}

std::shared_ptr<Backend> Runner::backend(const Job& job) {
    return workspaceFor(opener.open(job)).workers().front();
}

RunContext Runner::contextFor(const OpenedJob& job, const Workspace& workspace, Progress& progress) {
    return {job, workspace, opener.planner, kept_, keeps_, device_.speedModel(), progress};
}

Forecast Runner::forecast(const OpenedJob& job, const Workspace& workspace, const std::filesystem::path& output,
                          const Ranks& ranks) {
    Progress unheard;
    const RunContext run = contextFor(job, workspace, unheard);
    // What is kept would make way for the run.
    Budget budget = workspace.budget();
    budget.onHost = std::make_shared<Ledger>();
    budget.onCard = std::make_shared<Ledger>();
    const VolumeOutput file = output.empty() ? VolumeOutput() : volumeOutput({}, job.resolved, output, true);
    Forecast made = forecastMemory(
        job, workspace.withBudget(budget), output.empty() ? nullptr : &file, ranks,
        [&](Placement& arrays, std::vector<std::string>& plan) { return driverFor(job).place(run, arrays, plan); });
    const double passes = job.resolved.iterative() ? likelyIterations(job.resolved.method(), job.resolved) + 1 : 0.5;
    made.seconds =
        driverFor(job).seconds(run) / ranks.inJob().count +
        run.speedModel.seconds(storing, 4 * passes * made.scratchBytes + (output.empty() ? 0 : made.diskBytes));
    return made;
}

Forecast Runner::forecast(const Job& job) {
    Progress unheard;
    const OpenedJob opened = opener.validated(job, unheard);
    return forecast(opened, workspaceFor(opened), {}, Ranks());
}

Forecast Runner::forecast(const Job& job, const FileRun& run) {
    Progress unheard;
    const OpenedJob opened = opener.validated(jobToRun(job, run), unheard);
    const std::filesystem::path& output = job.outputs.at(keys::output);
    return forecast(opened, workspaceFor(opened, output, run.ranks->onMachine()), output, *run.ranks);
}

Reconstruction Runner::reconstruct(const Job& job, Progress& progress, const RunSettings& settings) {
    progress.beginStage("open");
    opener.decodeOnce(job);
    const OpenedJob opened = opener.searched(job, progress);
    require(!settings.volume || settings.volume.shape() == opened.resolved.grid.size,
            "the caller's volume has the grid's shape");
    const Workspace workspace = workspaceFor(opened);
    if (settings.volume && !opened.resolved.iterative())
        checkLimits(opened, workspace);
    else
        forecast(opened, workspace, {}, Ranks()).check();
    for (RunDriver* other : {slabs_.get(), iterations_.get(), solverSlabs_.get()})
        if (other != &driverFor(opened)) other->drop();
    return driverFor(opened).toArray(contextFor(opened, workspace, progress), settings);
}

WrittenVolume Runner::reconstruct(const Job& given, const FileRun& run, Progress& progress) {
    progress.beginStage("open");
    const Job job = jobToRun(given, run);
    const std::filesystem::path& output = job.outputs.at(keys::output);
    const InputStamps inputs(opener.inputFiles(job));
    blaming(keys::output, [&] { ProtectedFiles(inputs.files()).checkSpared(output); });
    // A card takes about as long to open as the search does.
    const ResolvedJob asGiven = opener.source(job).resolved;
    asGiven.check();
    const Ranks::Place place = run.ranks->onMachine();
    std::future<Resources> opening = std::async(std::launch::async, [&] { return Resources(asGiven, place); });
    opener.decodeOnce(job, output);
    const OpenedJob opened = opener.searched(job, progress, output);
    progress.beginStage("open");
    opening.get();
    iterations_->drop();
    const Workspace workspace = workspaceFor(opened, output, place);
    // Before a checkpoint is discarded. The disk can be judged only afterwards.
    checkLimits(opened, workspace);
    Checkpoints checkpoints(opened, inputs, run, volumeOutput(job, opened.resolved, output, run.overwrite), progress);
    if (!checkpoints.resumesDraft()) forecast(opened, workspace, output, *run.ranks).check();
    checkpoints.openDraft(workspace);

    WrittenVolume written{opened.resolved.grid, workspace.name()};
    driverFor(opened).toFile(contextFor(opened, workspace, progress), checkpoints, written);
    shareWarnings(*run.ranks, progress);
    written.window = checkpoints.publish();
    return written;
}

}  // namespace tomodesk
