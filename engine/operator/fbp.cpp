#include "engine/operator/fbp.hpp"

#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/filter_piece.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

/// Filtering's share of the time, as the progress bar assumes it.
constexpr double filterShare = 0.15;

struct Slab {
    Range planes, uprightRows, measuredRows;
};

std::vector<Slab> slabsOf(const FbpPlan& plan, const Grid& grid, Index planesEach) {
    std::vector<Slab> slabs;
    for (const Range planes : Range{0, grid.size.planes}.split(planesEach)) {
        const Range rows = FilteredScan::rowsFor(plan, grid.slab(planes));
        slabs.push_back({planes, rows, rows.empty() ? Range{} : measuredRowsFor(plan, rows)});
    }
    return slabs;
}

/// Thin slabs let results leave while others are computed. But cone-beam slabs share rows, which are then uploaded
/// and filtered again, so this takes the thinnest that repeat no more than `repetition` times the rows.
std::vector<Slab> chooseSlabs(const FbpPlan& plan, const Grid& grid, Index mostPlanes, double repetition) {
    constexpr Index kernelDepth = 64;
    if (mostPlanes < grid.size.planes && mostPlanes > kernelDepth) mostPlanes -= mostPlanes % kernelDepth;
    const auto rowsOnce = static_cast<double>(FilteredScan::rowsFor(plan, grid).size());
    for (const Index count : {8, 4, 2}) {
        const Index planes = roundUp(ceilDiv(grid.size.planes, count), kernelDepth);
        if (planes >= mostPlanes) break;
        auto slabs = slabsOf(plan, grid, planes);
        Index rows = 0;
        for (const Slab& slab : slabs) rows += slab.uprightRows.size();
        if (rows <= repetition * rowsOnce) return slabs;
    }
    return slabsOf(plan, grid, mostPlanes);
}

/// Every batch reads and writes its slab once, so batches grow with the volume, up to what `roomBytes` allows.
Index viewsPerBatch(const FbpPlan& plan, Index rows, Index volumeBytes, Index roomBytes) {
    constexpr Index leastBytes = Index{256} << 20, copies = 4;  // two staged, one filtered, one of scratch
    const Index bytes = std::min(std::max(leastBytes, volumeBytes / 8), roomBytes / copies);
    const Index views = plan.upright.viewCount();
    const Index most =
        std::clamp<Index>(bytes / Shape{plan.upright.columns, std::max<Index>(rows, 1), 1}.bytes(), 1, views);
    return ceilDiv(views, ceilDiv(views, most));
}

Progress::Part partFor(Progress& progress, Range range, Index count) {
    return {progress, static_cast<double>(range.begin) / count, static_cast<double>(range.end) / count};
}

std::unique_ptr<FilteredViews> filterViews(const Workspace& workspace, const FbpPlan& plan, const Array& projections,
                                           const Slab& slab, Range views, InputStaging& input, Progress& progress) {
    const FilterPiece piece(plan, views, slab.uprightRows, slab.measuredRows);
    const Array measured = input.load(projections.planes(views).rows(slab.measuredRows));
    return workspace.backend().filter(piece.task(), measured, workspace.precision(), progress);
}

}  // namespace

void filteredBackprojection(const Workspace& workspace, const FbpPlan& plan, const Array& projections, const Grid& grid,
                            const Array& volume, Progress& progress, const std::function<void(Range)>& finished) {
    require(projections.shape() == plan.measured && volume.shape() == grid.size,
            "the arrays suit the plan and the grid");
    Backend& backend = workspace.backend();
    const Index room = workspace.blockBytes() / 2;  // half for slabs and half for batches
    const bool staged = !backend.holds(volume);
    const Index fitting = std::max<Index>(room / Shape{grid.size.columns, grid.size.rows, 2}.bytes(), 1);
    const auto slabs = chooseSlabs(plan, grid, staged ? std::min(fitting, grid.size.planes) : grid.size.planes,
                                   staged || finished ? 1.5 : 1.05);
    Index mostRows = 0, mostMeasuredRows = 0;
    for (const Slab& slab : slabs) {
        mostRows = std::max(mostRows, slab.uprightRows.size());
        mostMeasuredRows = std::max(mostMeasuredRows, slab.measuredRows.size());
    }
    const Index views = plan.upright.viewCount();
    const Index batchViews = viewsPerBatch(plan, std::max(mostRows, mostMeasuredRows), grid.size.bytes(), room);

    InputStaging input(backend, projections, {plan.measured.columns, mostMeasuredRows, batchViews});
    OutputStaging output(backend, volume, grid.slab(slabs.front().planes).size);
    for (const Slab& slab : slabs) {
        const Progress::Part slabPart = partFor(progress, slab.planes, grid.size.planes);
        const Array target = output.begin(volume.planes(slab.planes));
        if (slab.uprightRows.empty()) workspace.apply(Fill{}, {target});
        for (const Range batch : Range{0, slab.uprightRows.empty() ? 0 : views}.split(batchViews)) {
            const Progress::Part batchPart = partFor(progress, batch, views);
            std::unique_ptr<FilteredViews> filtered;
            {
                const Progress::Part part(progress, 0, filterShare);
                filtered = filterViews(workspace, plan, projections, slab, batch, input, progress);
            }
            const Progress::Part part(progress, filterShare, 1);
            const auto maps =
                viewMaps(plan.upright.withViews(batch).withRows(slab.uprightRows), grid.slab(slab.planes));
            backend.backprojectFiltered(*filtered, maps, target, batch.begin == 0 ? Write::replace : Write::add,
                                        progress);
        }
        output.end([&finished, planes = slab.planes] {
            if (finished) finished(planes);
        });
    }
    output.finish();
    backend.finish();
    progress.advance(1);
}

Range FilteredScan::rowsFor(const FbpPlan& plan, const Grid& grid) {
    return rowsUnder(plan.upright, grid, 0);
}

FilteredScan::FilteredScan(Workspace workspace, const FbpPlan& plan, const Array& projections, Range rows,
                           Progress& progress)
    : workspace_(std::move(workspace)), rows_(rows) {
    require(projections.shape() == plan.measured, "the projections suit the plan");
    if (rows.empty()) return;
    const Slab all{{}, rows, measuredRowsFor(plan, rows)};
    const Index views = plan.upright.viewCount();
    const Index batchViews =
        viewsPerBatch(plan, std::max(rows.size(), all.measuredRows.size()), 0, workspace_.blockBytes() / 2);
    InputStaging input(workspace_.backend(), projections, {plan.measured.columns, all.measuredRows.size(), batchViews});
    for (const Range batch : Range{0, views}.split(batchViews)) {
        const Progress::Part part = partFor(progress, batch, views);
        auto filtered = filterViews(workspace_, plan, projections, all, batch, input, progress);
        batches_.push_back({plan.upright.withViews(batch).withRows(rows), std::move(filtered)});
    }
}

void FilteredScan::backproject(const Grid& grid, const Array& volume, Progress& progress) const {
    Backend& backend = workspace_.backend();
    const Array target = backend.holds(volume) ? volume : backend.allocate(grid.size);
    if (batches_.empty()) workspace_.apply(Fill{}, {target});
    for (Index k = 0; k < std::ssize(batches_); ++k) {
        const Progress::Part part = partFor(progress, {k, k + 1}, std::ssize(batches_));
        backend.backprojectFiltered(*batches_[k].views, viewMaps(batches_[k].geometry, grid), target,
                                    k == 0 ? Write::replace : Write::add, progress);
    }
    if (!backend.holds(volume)) backend.copy(target, volume);
}

}  // namespace tomodesk
