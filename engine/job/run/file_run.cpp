// The Pipeline's runs to a file.
#include <future>
#include <ranges>

#include "engine/job/input/input_files.hpp"
#include "engine/job/run/checkpoints.hpp"
#include "engine/job/run/volume_output.hpp"
#include "engine/job/stages.hpp"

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

void Pipeline::Stages::fbpToFile(const OpenedJob& job, const RunContext& context, Checkpoints& checkpoints,
                                 WrittenVolume& written) {
    Ranks& ranks = *checkpoints.run().ranks;
    const Range own = Range{0, written.grid.size.planes}.share(ranks.inJob().rank, ranks.inJob().count);
    const Range left = checkpoints.takeFinished(own);
    written.resumed = static_cast<Index>(ranks.sum(own.size() - left.size()));
    if (left.empty()) return;
    const FbpPlan& plan = full.plan(fbpInput(job), context.progress);
    const Projections measured = projections(job, context.workspace, 0, context.progress);
    const RunSettings settings{.partial = [&](const Reconstruction& made) {
        checkpoints.notePlanes({own.begin, left.begin + made.planes.end});
    }};
    Reconstruction result{checkpoints.volume().planes(left), written.grid.slab(left)};
    finishFbp(result, plan, measured.values, {context.workspace, settings, context.speedModel, context.progress});
    measured.warnOfDeadPixels(context.progress);
}

void Pipeline::Stages::solveToFile(const OpenedJob& job, const RunContext& context, Checkpoints& checkpoints,
                                   WrittenVolume& written) {
    IterativeRun run = startSolver(job, context, checkpoints.run().ranks);
    checkpoints.restore(run, context.workspace);
    written.resumed = run.iterationsDone();
    RunContext saving = context;
    saving.betweenIterations = [&] { checkpoints.noteIteration(run, context.workspace); };
    run.iterate(static_cast<Index>(job.resolved.number("iterations")), job.resolved.number("tolerance"), saving);
    written.residuals = run.residuals();
    context.progress.beginStage("write");
    run.writeShare(context.workspace, checkpoints.volume(), context.progress);
}

Forecast Pipeline::forecast(const Job& job, const FileRun& run) {
    Progress unheard;
    const OpenedJob opened = stages_->openValidated(jobToRun(job, run), unheard);
    return stages_->forecast(opened, stages_->workspaceFor(opened, run), &run);
}

WrittenVolume Pipeline::reconstruct(const Job& given, const FileRun& run, Progress& progress) {
    progress.beginStage("open");
    const Job job = jobToRun(given, run);
    const InputStamps inputs(inputFiles(job));
    ProtectedFiles(inputs.files()).checkSpared(run.output, "output");
    // A card takes about as long to open as the search does.
    const ResolvedJob asGiven = stages_->opener.open(job).resolved;
    asGiven.check();
    std::future<Resources> opening =
        std::async(std::launch::async, [&, place = run.ranks->onMachine()] { return Resources(asGiven, place); });
    const OpenedJob opened = stages_->openAligned(job, progress, run.output);
    progress.beginStage("open");
    opening.get();
    stages_->full.dropFiltered(), stages_->solver.drop();
    const Workspace workspace = stages_->workspaceFor(opened, run);
    // Before a checkpoint is discarded. The disk can be judged only afterwards.
    checkLimits(opened, workspace);
    Checkpoints checkpoints(opened, inputs, run, volumeOutput(job, opened.resolved, run.output, run.overwrite),
                            progress);
    if (!checkpoints.resumesDraft()) stages_->forecast(opened, workspace, &run).check();
    checkpoints.openDraft();

    WrittenVolume written{opened.resolved.grid, workspace.name()};
    const RunSettings none;
    const RunContext context{workspace, none, stages_->device->speedModel, progress};
    if (opened.resolved.iterative())
        stages_->solveToFile(opened, context, checkpoints, written);
    else
        stages_->fbpToFile(opened, context, checkpoints, written);
    shareWarnings(*run.ranks, progress);
    written.window = checkpoints.publish();
    return written;
}

}  // namespace tomodesk
