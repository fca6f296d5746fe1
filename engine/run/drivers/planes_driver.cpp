#include "engine/run/drivers/planes_driver.hpp"

#include "engine/run/checkpoints/checkpoints.hpp"

namespace tomodesk {
namespace {

/// The finished planes in an array of their own, since the earlier one was handed out and must not change.
Array resumedVolume(const Reconstruction& earlier, const Workspace& workspace) {
    Array volume = workspace.offCard().allocate(earlier.grid.size);
    workspace.copy(earlier.volume.planes(earlier.planes), volume.planes(earlier.planes));
    return volume;
}

}  // namespace

double PlanesDriver::shareLeft(const OpenedJob& job) const {
    if (!unfinished_ || unfinished_->key != RunKey::of(job)) return 1;
    return 1 - static_cast<double>(unfinished_->result.planes.size()) / job.resolved.grid.size.planes;
}

Range PlanesDriver::planesOfRank(const ResolvedJob& job, Ranks::Place place) const {
    return Range{0, job.grid.size.planes}.share(place.rank, place.count);
}

Reconstruction PlanesDriver::toArray(const RunContext& run, const RunSettings& settings) {
    const Grid& grid = run.job.resolved.grid;
    const Array& callers = settings.volume;
    const RunKey key = RunKey::of(run.job);
    if (unfinished_ && (callers || unfinished_->key != key)) unfinished_.reset();
    const Projections measured = run.projections(run.workspace, callers ? 0 : grid.size.bytes());
    Reconstruction result{callers, grid, run.workspace.name()};
    if (unfinished_) {
        result.volume = resumedVolume(unfinished_->result, run.workspace);
        result.planes = unfinished_->result.planes;
    }
    if (!result.volume) result.volume = run.workspace.offCard().allocate(grid.size);
    unfinished_.reset();

    // Only a run that is told of finished planes can keep them.
    auto partial = settings.partial;
    if (run.keeps && !partial) partial = [](const Reconstruction&) {};
    try {
        if (result.planes.end < grid.size.planes) finish(result, grid.size.planes, measured.values, run, partial);
        result.planes.end = grid.size.planes;
        result.complete = true;
    } catch (const Stopped&) {
        if (!run.keeps || result.planes.empty()) throw;
        run.workspace.apply(Fill{}, {result.volume.planes({result.planes.end, grid.size.planes})});
        if (!callers) unfinished_ = {key, result};
    }
    measured.warnOfDeadPixels(run.progress);
    return result;
}

void PlanesDriver::toFile(const RunContext& run, Checkpoints& checkpoints, WrittenVolume& written) {
    Ranks& ranks = *checkpoints.run().ranks;
    const Range own = planesOfRank(run.job.resolved, ranks.inJob());
    const Range left = checkpoints.takeFinished(own);
    written.resumed = static_cast<Index>(ranks.sum(own.size() - left.size()));
    if (left.empty()) return;
    const Projections measured = run.projections(run.workspace, 0);
    Reconstruction result{checkpoints.volume(), written.grid, {}, {own.begin, left.begin}};
    finish(result, own.end, measured.values, run,
           [&](const Reconstruction& made) { checkpoints.notePlanes(made.planes); });
    written.residuals = result.residuals;
    measured.warnOfDeadPixels(run.progress);
}

}  // namespace tomodesk
