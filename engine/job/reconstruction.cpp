// The Pipeline's forecasts and runs.
#include "engine/backend/devices.hpp"
#include "engine/job/engine_settings.hpp"
#include "engine/job/problem.hpp"
#include "engine/job/resolve.hpp"
#include "engine/job/stages.hpp"
#include "engine/job/words.hpp"

namespace tomodesk {
namespace {

Index iterationsOf(const ResolvedJob& job) {
    return static_cast<Index>(job.number("iterations"));
}

/// The finished planes in an array of their own, since the earlier one was handed out and must not change.
Array resumedVolume(const Reconstruction& earlier) {
    Array volume = Array::allocate(earlier.grid.size);
    copyValues(earlier.volume.planes(earlier.planes), volume.planes(earlier.planes));
    return volume;
}

}  // namespace

Projections Pipeline::Stages::projections(const OpenedJob& job, const Workspace& workspace, double reservedBytes,
                                          Progress& progress) {
    return interactive ? full.projections(job.source, workspace, reservedBytes, device->pace, progress)
                       : ScanReader(job.source, progress).read(reservedBytes, device->pace, progress);
}

const IterativeRun* Pipeline::Stages::resumable(const OpenedJob& job) const {
    const IterativeRun* run = solver.find(RunKey::of(job));
    return run != nullptr && run->iterationsDone() <= iterationsOf(job.resolved) ? run : nullptr;
}

std::pair<double, double> Pipeline::Stages::memoryNeeds(const OpenedJob& job) const {
    constexpr double mostScratch = 1 << 29;
    const double volume = job.resolved.grid.size.bytes(), stack = job.source.shape().bytes();
    const double input = job.source.ready() ? 0 : stack, scratch = std::min(2 * stack, mostScratch);
    if (!job.resolved.iterative()) return {input + volume + scratch, volume};
    const double state = solverFloats(job.resolved) * sizeof(float);
    if (worksInHostMemory(*device->backend)) {
        const double least = state - stack + input + (interactive ? volume : 0);
        return {least + scratch, least};
    }
    const double onDevice = device->backend->availableBytes() + (solver.latest() ? solver.latest()->bytes() : 0);
    const double least = std::max(input + volume, state - onDevice);
    return {least + scratch, least};
}

Index Pipeline::Stages::availableMemory() const {
    if (!worksInHostMemory(*device->backend)) return availableHostMemory();
    return availableHostMemory() + full.keptBytes() +
           static_cast<Index>(solver.latest() ? solver.latest()->bytes() : 0);
}

Reconstruction Pipeline::Stages::runFbp(const OpenedJob& job, const RunContext& context) {
    const Grid& grid = job.resolved.grid;
    const Array& callers = context.settings.volume;
    const RunKey key = RunKey::of(job);
    solver.drop();
    if (unfinished && (callers || unfinished->key != key)) unfinished.reset();
    const FbpPlan& plan = full.plan(fbpInput(job), context.progress);
    // A thin volume needs few rows, and the others then stay unread.
    const bool thin = FilteredScan::rowsFor(plan, grid).size() <= plan.measured.rows / 4;
    const Projections measured =
        thin && !interactive ? ScanReader(job.source, context.progress).streamed()
                             : projections(job, context.workspace, callers ? 0 : grid.size.bytes(), context.progress);
    Reconstruction result{callers, grid, context.workspace.backend().name()};
    if (unfinished) result.volume = resumedVolume(unfinished->result), result.planes = unfinished->result.planes;
    if (!result.volume) result.volume = Array::allocate(grid.size);
    unfinished.reset();

    // Only a run that is told of finished planes can keep them.
    RunSettings settings = context.settings;
    if (interactive && !settings.partial) settings.partial = [](const Reconstruction&) {};
    try {
        finishFbp(result, plan, measured.values, {context.workspace, settings, context.pace, context.progress});
    } catch (const Stopped&) {
        if (!interactive || result.planes.empty()) throw;
        const Array rest = result.volume.planes({result.planes.end, grid.size.planes});
        (rest.inHostMemory() ? Workspace(openBackend("cpu")) : context.workspace).apply(Fill{}, {rest});
        if (!callers) unfinished = {key, result};
    }
    measured.warnOfDeadPixels(context.progress);
    return result;
}

IterativeRun Pipeline::Stages::startSolver(const OpenedJob& job, const RunContext& context) {
    const ResolvedJob& resolved = job.resolved;
    Progress& progress = context.progress;
    progress.beginStage("set up");
    Problem problem = readProblem(job, context.workspace, progress);
    const Projections measured = projections(job, context.workspace, 0, progress);
    problem.data = context.workspace.adopt(measured.values);
    measured.warnOfDeadPixels(progress);
    if (resolved.get<std::string>("start")) {
        progress.beginStage("start from fbp");
        problem.start = context.workspace.allocate(resolved.grid.size);
        filteredBackprojection(context.workspace, full.plan(fbpInput(job), progress), problem.data, resolved.grid,
                               problem.start, progress);
    }
    progress.beginStage("set up");
    return {blaming("algorithm", [&] { return makeSolver(problem, solverSettings(resolved), progress); }),
            resolved.grid, resolved.geometry.viewCount(), solverFloats(resolved)};
}

Reconstruction Pipeline::Stages::runSolver(const OpenedJob& job, const RunContext& context) {
    unfinished.reset();
    if (!resumable(job)) solver.drop();
    std::optional<IterativeRun> passing;
    const auto start = [&] { return startSolver(job, context); };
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

Forecast Pipeline::forecast(const Job& job) {
    Progress unheard;
    const OpenedJob opened = stages_->openSound(job, unheard);
    const ResolvedJob& resolved = opened.resolved;
    const Workspace workspace = stages_->workspaceFor(resolved);
    const Pace& pace = stages_->device->pace;
    const double work = updates(resolved.grid.size, resolved.geometry.viewCount());
    double seconds = stages_->full.readingSeconds(opened.source, pace);
    if (!resolved.iterative()) {
        const auto& earlier = stages_->unfinished;
        const double done = earlier && earlier->key == RunKey::of(opened) ? earlier->result.planes.size() : 0;
        seconds += pace.seconds(Work::volume, work * (1 - done / resolved.grid.size.planes));
    } else if (const IterativeRun* run = stages_->resumable(opened)) {
        seconds = pace.seconds(Work::iteration, work * run->iterationsLeft(iterationsOf(resolved)));
    } else {
        seconds += pace.seconds(Work::iteration, work * (iterationsOf(resolved) + 1));
    }
    constexpr double mostBytes = 9e18;
    return {workspace.backend().name(), seconds,
            static_cast<Index>(std::min(stages_->memoryNeeds(opened).first, mostBytes)), stages_->availableMemory(),
            resolved.grid.size.bytes()};
}

Reconstruction Pipeline::reconstruct(const Job& job, Progress& progress, const RunSettings& settings) {
    progress.beginStage("open");
    const OpenedJob opened = stages_->openAligned(job, progress);
    const Shape size = opened.resolved.grid.size;
    require(!settings.volume || settings.volume.shape() == size, "the caller's volume has the grid's shape");
    const Workspace workspace = stages_->workspaceFor(opened.resolved);
    if (opened.resolved.iterative() || !settings.volume)
        checkMemory("size", fmt::format("{} on {} voxels", opened.resolved.choice("algorithm"), shapeText(size)),
                    stages_->memoryNeeds(opened).second, stages_->availableMemory());
    stages_->full.dropFiltered();
    const RunContext context{workspace, settings, stages_->device->pace, progress};
    return opened.resolved.iterative() ? stages_->runSolver(opened, context) : stages_->runFbp(opened, context);
}

}  // namespace tomodesk
