#include "engine/run/drivers/iterative_run.hpp"

#include <algorithm>

namespace tomodesk {

double iterationWork(const Region& region) {
    return updates(region.solved.size, region.geometry.viewCount());
}

IterativeRun::IterativeRun(std::unique_ptr<Solver> solver, const Share& share, Region region)
    : solver_(std::move(solver)), share_(share), region_(std::move(region)) {}

Index IterativeRun::iterationsLeft(const ResolvedJob& job) const {
    if (withinTolerance_ || (runsUntilConverged(job.method(), job) && solver_->converged())) return 0;
    return static_cast<Index>(job.number(keys::iterations)) - iterationsDone();
}

void IterativeRun::resumeAfter(const std::vector<double>& residuals, Progress& progress) {
    residuals_ = residuals;
    solver_->resumeAfter(iterationsDone());
    for (const double residual : residuals) progress.addResidual(residual);
}

void IterativeRun::runSome(Index count, const ResolvedJob& job, Progress& progress) {
    const auto noteResiduals = [&] {
        const std::vector<double> all = progress.residuals();
        residuals_.insert(residuals_.end(), all.end() - (solver_->iterationsDone() - iterationsDone()), all.end());
    };
    try {
        withinTolerance_ =
            solver_->run(count, job.number(keys::tolerance), progress, runsUntilConverged(job.method(), job));
    } catch (const Stopped&) {
        noteResiduals();
        throw;
    }
    noteResiduals();
}

void IterativeRun::iterate(const RunContext& context, const std::function<void(const Reconstruction&)>& listener,
                           const std::function<void()>& between) {
    constexpr double leastInterval = 0.25, workPerCopy = 10;
    const ResolvedJob& job = context.job.resolved;
    const bool openEnded = runsUntilConverged(job.method(), job);
    const auto first = static_cast<double>(iterationsDone());
    const double likely = likelyIterations(job.method(), job) - first;
    // A run that takes longer than is likely still advances, and never quite to the end.
    const auto fractionAt = [&](Index done) {
        constexpr double alwaysLeft = 2;
        return (done - first) / std::max(likely, openEnded ? done - first + alwaysLeft : 0);
    };
    context.progress.beginStage("iterate");
    Index nextCopy = 0;
    for (Index count = listener || between ? 1 : iterationsLeft(job); iterationsLeft(job) > 0;) {
        count = std::min(openEnded ? 1 : count, iterationsLeft(job));
        const Index before = iterationsDone();
        const Progress::Part part(context.progress, fractionAt(before), fractionAt(before + count));
        const Stopwatch working;
        runSome(count, job, context.progress);
        context.speedModel.record(job.method().iterative->work, iterationWork(region_) * (iterationsDone() - before),
                                  working);
        if (iterationsLeft(job) == 0) break;
        if (between) between();
        if (!listener || iterationsDone() < nextCopy) continue;

        const double each = working.seconds() / count;
        const Stopwatch copying;
        listener(result(context.workspace, {}, false));
        count =
            static_cast<Index>(std::clamp(std::max(leastInterval, workPerCopy * copying.seconds()) / each, 1.0, 1e6));
        nextCopy = iterationsDone() + count;
    }
    if (openEnded && !withinTolerance_ && !solver_->converged())
        context.progress.warn(fmt::format("{} had not converged after {} iterations. Give {} for more.",
                                          job.method().name, iterationsDone(), keys::iterations));
}

Reconstruction IterativeRun::result(const Workspace& workspace, Array volume, bool lend) const {
    const Array iterate = solver_->volume();
    const Grid& grid = region_.wanted;
    if (!volume && lend && iterate.shape() == grid.size &&
        (iterate.inHostMemory() || !workspace.backend().holds(iterate))) {
        volume = iterate;
    } else {
        if (!volume) volume = workspace.offCard().allocate(grid.size);
        Progress unheard;
        writeShare(workspace, volume, unheard);
    }
    workspace.backend().finish();
    return {volume, grid, workspace.name(), {0, grid.size.planes}, residuals_};
}

void IterativeRun::writeShare(const Workspace& workspace, const Array& volume, Progress& progress) const {
    const Range planes = region_.wantedPlanes(share_.planes);
    if (!planes.empty())
        workspace.copy(region_.wantedPart(solver_->volume(), share_.planes), volume.planes(planes), progress);
}

}  // namespace tomodesk
