#include "engine/run/drivers/iterative_run.hpp"

#include <algorithm>

namespace tomodesk {

double iterationWork(const Region& region) {
    return updates(region.solved.size, region.geometry.viewCount());
}

IterativeRun::IterativeRun(std::unique_ptr<Solver> solver, const Share& share, Region region)
    : solver_(std::move(solver)), share_(share), region_(std::move(region)) {}

void IterativeRun::resumeAfter(const std::vector<double>& residuals, Progress& progress) {
    residuals_ = residuals;
    solver_->resumeAfter(iterationsDone());
    for (const double residual : residuals) progress.addResidual(residual);
}

void IterativeRun::runSome(Index count, double tolerance, Progress& progress) {
    const auto noteResiduals = [&] {
        const std::vector<double> all = progress.residuals();
        residuals_.insert(residuals_.end(), all.end() - (solver_->iterationsDone() - iterationsDone()), all.end());
    };
    try {
        converged_ = solver_->run(count, tolerance, progress);
    } catch (const Stopped&) {
        noteResiduals();
        throw;
    }
    noteResiduals();
}

void IterativeRun::iterate(Index wanted, const RunContext& context,
                           const std::function<void(const Reconstruction&)>& listener,
                           const std::function<void()>& between) {
    constexpr double leastInterval = 0.25, workPerCopy = 10;
    const ResolvedJob& job = context.job.resolved;
    const auto first = static_cast<double>(iterationsDone()), total = wanted - first;
    context.progress.beginStage("iterate");
    for (Index count = listener || between ? 1 : wanted; iterationsLeft(wanted) > 0;) {
        count = std::min(count, iterationsLeft(wanted));
        const Index before = iterationsDone();
        const Progress::Part part(context.progress, (before - first) / total, (before + count - first) / total);
        const Stopwatch working;
        runSome(count, job.number(keys::tolerance), context.progress);
        context.speedModel.record(job.method().iterative->work, iterationWork(region_) * (iterationsDone() - before),
                                  working);
        if (iterationsLeft(wanted) == 0) break;
        if (between) between();
        if (!listener) continue;

        const double each = working.seconds() / count;
        const Stopwatch copying;
        listener(result(context.workspace, {}, false));
        count =
            static_cast<Index>(std::clamp(std::max(leastInterval, workPerCopy * copying.seconds()) / each, 1.0, 1e6));
    }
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
