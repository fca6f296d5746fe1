#include "engine/operator/fbp_cut.hpp"

#include <algorithm>

#include "engine/operator/fbp.hpp"
#include "engine/operator/filter_piece.hpp"
#include "engine/operator/sharing.hpp"

namespace tomodesk {
namespace {

using Slab = FbpCut::Slab;

/// Two staged, one being corrected, one filtered, and one of scratch.
constexpr Index batchCopies = 5;

std::vector<Slab> slabsOf(const FbpPlan& plan, const Grid& grid, Index planesEach) {
    std::vector<Slab> slabs;
    for (const Range planes : Range{0, grid.size.planes}.split(planesEach)) {
        const Range rows = FilteredScan::rowsFor(plan, grid.slab(planes));
        slabs.push_back({planes, rows, rows.empty() ? Range{} : measuredRowsFor(plan, rows)});
    }
    return slabs;
}

/// Thin slabs let results leave while others are computed. But cone-beam slabs share rows, which are then read
/// and filtered again, so this takes the thinnest that repeat no more than `repetition` times the rows.
std::vector<Slab> chooseSlabs(const FbpPlan& plan, const Grid& grid, Index mostPlanes, double repetition) {
    constexpr Index kernelDepth = 64, deepest = 256;
    if (mostPlanes < grid.size.planes && mostPlanes > kernelDepth) mostPlanes -= mostPlanes % kernelDepth;
    const auto rowsOnce = static_cast<double>(FilteredScan::rowsFor(plan, grid).size());
    const Index thinnest = roundUp(std::min(ceilDiv(grid.size.planes, 8), deepest), kernelDepth);
    for (Index planes = thinnest; planes < mostPlanes; planes *= 2) {
        auto slabs = slabsOf(plan, grid, planes);
        Index rows = 0;
        for (const Slab& slab : slabs) rows += slab.uprightRows.size();
        if (rows <= repetition * rowsOnce) return slabs;
    }
    return slabsOf(plan, grid, mostPlanes);
}

}  // namespace

Index viewsPerBatch(const FbpPlan& plan, Index rows, Index wantedBytes, Index roomBytes) {
    const Index views = plan.upright.viewCount(), columns = std::max(plan.upright.columns, plan.measured.columns);
    const Index bytes = std::min(wantedBytes, roomBytes / batchCopies);
    const Index most = std::clamp<Index>(bytes / Shape{columns, std::max<Index>(rows, 1), 1}.bytes(), 1, views);
    return ceilDiv(views, ceilDiv(views, most));
}

FbpCut::FbpCut(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Setting setting) {
    const Index room = workspace.blockBytes();
    // One slab leaves while the next is computed.
    const Index stagedBytes = setting.volumeHeld ? 0 : Shape{grid.size.columns, grid.size.rows, 2}.bytes();
    const Index slabRoom = room - std::min(room / 2, batchCopies * usualBatchBytes);
    Index mostPlanes = ceilDiv(grid.size.planes, piecesToShare(workspace));
    if (stagedBytes > 0) mostPlanes = std::clamp<Index>(slabRoom / stagedBytes, 1, mostPlanes);
    // Writing is slower than all else, and so worth more repeated reading if it can start sooner.
    const double repetition = setting.volumeOnDisk ? 2.2 : !setting.volumeHeld || setting.watched ? 1.5 : 1.05;
    slabs = chooseSlabs(plan, grid, mostPlanes, repetition);

    Index mostRows = 0;
    for (const Slab& slab : slabs) {
        const Range rows = slab.measuredRows;
        mostRows = std::max({mostRows, slab.uprightRows.size(), rows.size()});
        mostMeasuredRows = std::max(mostMeasuredRows, rows.size());
        if (rows.empty()) continue;
        measuredRows = measuredRows.empty()
                           ? rows
                           : Range{std::min(measuredRows.begin, rows.begin), std::max(measuredRows.end, rows.end)};
    }
    bytes = stagedBytes * slabs.front().planes.size();
    // Every batch reads and writes its slab once, so batches grow with the volume, unless they wait for a disk.
    // Projections that are on the card already have no upload to overlap.
    const Index share = setting.projectionsOnCard ? 2 : 8;
    const Index wanted = std::max(usualBatchBytes, setting.projectionsInMemory ? grid.size.bytes() / share : 0);
    batchViews = viewsPerBatch(plan, mostRows, wanted, room - bytes);
    bytes += batchCopies * Shape{plan.upright.columns, mostRows, batchViews}.bytes();
}

}  // namespace tomodesk
