// The Pipeline's forecasts and runs.
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/job/run/forecast.hpp"
#include "engine/job/run/problem.hpp"
#include "engine/job/run/volume_output.hpp"
#include "engine/job/stages.hpp"

namespace tomodesk {
namespace {

Index iterationsOf(const ResolvedJob& job) {
    return static_cast<Index>(job.number("iterations"));
}

/// The finished planes in an array of their own, since the earlier one was handed out and must not change.
Array resumedVolume(const Reconstruction& earlier, const Workspace& workspace) {
    Array volume = workspace.offCard().allocate(earlier.grid.size);
    workspace.copy(earlier.volume.planes(earlier.planes), volume.planes(earlier.planes));
    return volume;
}

}  // namespace

Projections Pipeline::Stages::projections(const OpenedJob& job, const Workspace& workspace, double reservedBytes,
                                          Progress& progress) {
    return interactive ? full.projections(job.source, workspace, reservedBytes, device->speedModel, progress)
                       : ScanReader(job.source, workspace, progress).streamed();
}

const IterativeRun* Pipeline::Stages::resumable(const OpenedJob& job) const {
    const IterativeRun* run = solver.find(RunKey::of(job));
    return run != nullptr && run->iterationsDone() <= iterationsOf(job.resolved) ? run : nullptr;
}

Reconstruction Pipeline::Stages::runFbp(const OpenedJob& job, const RunContext& context) {
    const Grid& grid = job.resolved.grid;
    const Array& callers = context.settings.volume;
    const RunKey key = RunKey::of(job);
    solver.drop();
    if (unfinished && (callers || unfinished->key != key)) unfinished.reset();
    const FbpPlan& plan = full.plan(fbpInput(job), context.progress);
    const Projections measured = projections(job, context.workspace, callers ? 0 : grid.size.bytes(), context.progress);
    Reconstruction result{callers, grid, context.workspace.name()};
    if (unfinished)
        result.volume = resumedVolume(unfinished->result, context.workspace), result.planes = unfinished->result.planes;
    if (!result.volume) result.volume = context.workspace.offCard().allocate(grid.size);
    unfinished.reset();

    // Only a run that is told of finished planes can keep them.
    RunSettings settings = context.settings;
    if (interactive && !settings.partial) settings.partial = [](const Reconstruction&) {};
    try {
        finishFbp(result, plan, measured.values, {context.workspace, settings, context.speedModel, context.progress});
    } catch (const Stopped&) {
        if (!interactive || result.planes.empty()) throw;
        const Array rest = result.volume.planes({result.planes.end, grid.size.planes});
        context.workspace.apply(Fill{}, {rest});
        if (!callers) unfinished = {key, result};
    }
    measured.warnOfDeadPixels(context.progress);
    return result;
}

IterativeRun Pipeline::Stages::startSolver(const OpenedJob& job, const RunContext& context,
                                           const std::shared_ptr<Ranks>& ranks) {
    const Workspace& workspace = context.workspace;
    try {
        return setUpSolver(job, workspace, ranks, context.progress);
    } catch (const OutOfDeviceMemory&) {
        // Another program has taken the room for pieces, and ranks can't start again one by one.
        if (!ranks->alone() || !workspace.fitsOnCard(0)) throw;
        full.dropProjections();
        return setUpSolver(job, Workspace(workspace.workers(), workspace.precision(), workspace.budget()).offCard(),
                           ranks, context.progress);
    }
}

IterativeRun Pipeline::Stages::setUpSolver(const OpenedJob& job, const Workspace& offered,
                                           const std::shared_ptr<Ranks>& ranks, Progress& progress) {
    const ResolvedJob& resolved = job.resolved;
    const int count = ranks->inJob().count;
    progress.beginStage("set up");
    const Array mask = projectionMask(job, progress);
    const Workspace reading = solverWorkspace(job, expectedRegion(resolved), offered, count);
    const Projections measured = projections(job, reading, 0, progress);
    Region region = findRegion(resolved, reading, {measured.values, mask}, progress);
    const Workspace workspace = solverWorkspace(job, region, offered, count);
    Problem problem = readProblem(resolved, region, {measured.values, mask}, workspace, ranks, progress);
    const Share share = problem.system->share();
    measured.warnOfDeadPixels(progress);
    const bool allData = problem.data.shape() == measured.values.shape() && !region.surroundings;
    // A second copy would only take the solver's room. A small region's isn't one, and the next region needs them.
    const bool small = problem.data.shape().count() < measured.values.shape().count() / 4;
    if (&problem.data.storage() != &measured.values.storage() && !small) full.dropProjections();
    if (resolved.get<std::string>("start")) {
        progress.beginStage("start from fbp");
        const Grid slab = region.solved.slab(share.planes);
        problem.start = workspace.allocate(slab.size);
        filteredBackprojection(workspace, full.plan(fbpInput(job), progress), allData ? problem.data : measured.values,
                               slab, problem.start, progress);
    }
    progress.beginStage("set up");
    return {blaming("algorithm", [&] { return makeSolver(problem, solverSettings(resolved, region), progress); }),
            share, std::move(region)};
}

Reconstruction Pipeline::Stages::runSolver(const OpenedJob& job, const RunContext& context) {
    unfinished.reset();
    if (!resumable(job)) solver.drop();
    std::optional<IterativeRun> passing;
    const auto start = [&] { return startSolver(job, context, std::make_shared<Ranks>()); };
    IterativeRun& run = interactive ? solver.get(RunKey::of(job), context.progress, start) : passing.emplace(start());
    const Index wanted = iterationsOf(job.resolved);
    try {
        run.iterate(wanted, job.resolved.number("tolerance"), context);
    } catch (const Stopped&) {
        if (!interactive || run.iterationsDone() == 0) throw;
    } catch (...) {
        solver.drop();
        throw;
    }
    Reconstruction result = run.result(context.workspace, context.settings.volume, !interactive);
    result.complete = run.iterationsLeft(wanted) == 0;
    return result;
}

Forecast Pipeline::Stages::forecast(const OpenedJob& job, const Workspace& workspace, const FileRun* run) {
    const ResolvedJob& resolved = job.resolved;
    const SpeedModel& speedModel = device->speedModel;
    const int ranks = run != nullptr ? run->ranks->inJob().count : 1;
    double seconds = full.readingSeconds(job.source, speedModel);
    const IterativeRun* kept = resolved.iterative() ? resumable(job) : nullptr;
    Progress unheard;
    const FbpPlan* plan = resolved.iterative() ? nullptr : &full.plan(fbpInput(job), unheard);
    if (plan != nullptr) {
        const auto [kind, amount] = fbpWork(*plan, resolved.grid);
        const double done = unfinished && unfinished->key == RunKey::of(job) ? unfinished->result.planes.size() : 0;
        seconds +=
            speedModel.seconds(kind, amount / workspace.workers().size() * (1 - done / resolved.grid.size.planes));
    } else {
        const Region region = expectedRegion(resolved);
        const double each = speedModel.seconds(Work::iteration, iterationWork(region) / workspace.workers().size());
        const Index forSetUp = region.surroundings ? 4 : 1;
        // Once a run has ended, what is of use is how long one like it takes.
        const Index left = kept != nullptr ? kept->iterationsLeft(iterationsOf(resolved)) : 0;
        seconds = left > 0 ? each * left : seconds + each * (iterationsOf(resolved) + forSetUp);
    }
    // What the stages keep would make way for the run.
    Budget budget = workspace.budget();
    budget.onHost = std::make_shared<Ledger>(), budget.onCard = std::make_shared<Ledger>();
    const Ranks alone;
    const VolumeOutput output = run != nullptr ? volumeOutput({}, resolved, run->output, true) : VolumeOutput();
    Forecast made = forecastMemory(job, {workspace.workers(), workspace.precision(), budget}, plan,
                                   run != nullptr ? &output : nullptr, run != nullptr ? *run->ranks : alone);
    const double passes = resolved.iterative() ? iterationsOf(resolved) + 1 : 0.5;
    made.seconds = seconds / ranks + speedModel.seconds(Work::disk, 4 * passes * made.scratchBytes +
                                                                        (run != nullptr ? made.diskBytes : 0));
    return made;
}

Forecast Pipeline::forecast(const Job& job) {
    Progress unheard;
    const OpenedJob opened = stages_->openValidated(job, unheard);
    return stages_->forecast(opened, stages_->workspaceFor(opened), nullptr);
}

Reconstruction Pipeline::reconstruct(const Job& job, Progress& progress, const RunSettings& settings) {
    progress.beginStage("open");
    const OpenedJob opened = stages_->openAligned(job, progress);
    require(!settings.volume || settings.volume.shape() == opened.resolved.grid.size,
            "the caller's volume has the grid's shape");
    stages_->full.dropFiltered();
    const Workspace workspace = stages_->workspaceFor(opened);
    if (settings.volume && !opened.resolved.iterative())
        checkLimits(opened, workspace);
    else
        stages_->forecast(opened, workspace, nullptr).check();
    const RunContext context{workspace, settings, stages_->device->speedModel, progress};
    return opened.resolved.iterative() ? stages_->runSolver(opened, context) : stages_->runFbp(opened, context);
}

}  // namespace tomodesk
