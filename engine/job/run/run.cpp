#include "engine/job/run/run.hpp"

#include <algorithm>

#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"

namespace tomodesk {

RunKey RunKey::of(const OpenedJob& job) {
    RunKey key{job.source.key()};
    for (const auto& [name, setting] : job.resolved.settings) {
        if (name != "iterations") key.values.emplace(name, setting.value);
        if (const auto* file = std::get_if<std::filesystem::path>(&setting.value))
            key.files.push_back(FileStamp::of(*file));
    }
    return key;
}

std::pair<Work, double> fbpWork(const FbpPlan& plan, const Grid& grid) {
    const Shape volume = grid.size;
    if (!plan.fourier) return {Work::volume, updates(volume, plan.measured.planes)};
    const Index frequencies = GriddingPlan::layoutFor(plan.upright, grid, Precision::fast).lastFrequency;
    return {Work::fourier, 1.0 * volume.planes * (volume.planeSize() + frequencies * plan.measured.planes)};
}

void finishFbp(Reconstruction& result, const FbpPlan& plan, const Array& projections, const RunContext& context) {
    const Range left{result.planes.end, result.grid.size.planes};
    const Grid slab = result.grid.slab(left);
    std::function<void(Range)> finished;
    if (context.settings.partial)
        finished = [&](Range planes) {
            result.planes.end = left.begin + planes.end;
            context.settings.partial(result);
        };
    context.progress.beginStage("reconstruct");
    const Stopwatch watch;
    if (!left.empty())
        filteredBackprojection(context.workspace, plan, projections, slab, result.volume.planes(left), context.progress,
                               finished);
    const auto [kind, amount] = fbpWork(plan, result.grid);
    context.speedModel.record(kind, amount * left.size() / result.grid.size.planes, watch);
    result.planes.end = left.end, result.complete = true;
}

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

void IterativeRun::iterate(Index wanted, double tolerance, const RunContext& context) {
    constexpr double leastInterval = 0.25, workPerCopy = 10;
    const auto& listener = context.settings.partial;
    const auto first = static_cast<double>(iterationsDone()), total = wanted - first;
    context.progress.beginStage("iterate");
    for (Index count = listener || context.betweenIterations ? 1 : wanted; iterationsLeft(wanted) > 0;) {
        count = std::min(count, iterationsLeft(wanted));
        const Index before = iterationsDone();
        const Progress::Part part(context.progress, (before - first) / total, (before + count - first) / total);
        const Stopwatch working;
        runSome(count, tolerance, context.progress);
        context.speedModel.record(Work::iteration, iterationWork(region_) * (iterationsDone() - before), working);
        if (iterationsLeft(wanted) == 0) break;
        if (context.betweenIterations) context.betweenIterations();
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
