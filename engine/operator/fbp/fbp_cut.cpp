#include "engine/operator/fbp/fbp_cut.hpp"

#include <algorithm>
#include <limits>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/fbp/filter_piece.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"
#include "engine/operator/sharing.hpp"

namespace tomodesk {
namespace {

using Slab = FbpCut::Slab;

/// Two staged, one being corrected, one filtered, one of scratch, and the reshaped ones.
Index batchCopies(const FbpPlan& plan) {
    return 5 + plan.reshaping.steps();
}

/// Voxels take rays that pass within `reach` voxels.
std::vector<Slab> slabsOf(const FbpPlan& plan, const Grid& grid, Index planesEach, double reach = 0) {
    std::vector<Slab> slabs;
    for (const Range planes : Range{0, grid.size.planes}.split(planesEach))
        slabs.push_back(Slab::of(plan, planes, rowsUnder(plan.upright, grid.slab(planes), reach)));
    return slabs;
}

constexpr Index kernelDepth = 64, deepest = 256;

/// The fewest planes of a slab, if memory allows.
Index thinnestSlab(const Workspace& workspace, const FbpPlan& plan, Shape volume) {
    const Index planes = roundUp(std::min(ceilDiv(volume.planes, 8), deepest), kernelDepth);
    if (workspace.backend().isCard() || plan.upright.beam != Beam::cone) return planes;
    // The CPU sets up each line of voxels for each view, which costs short lines more than early writing saves.
    const Index affordable = usualBatchBytes / Shape{volume.columns, volume.rows, kernelDepth}.bytes() * kernelDepth;
    return std::clamp(affordable, planes, deepest);
}

/// Each slab has labels beyond both its ends, and a card takes labels 128 at a time. So slabs are thick, unless someone
/// waits for the first.
Index thinnestInLayers(const Workspace& workspace, const FbpPlan& plan, Shape volume, FbpCut::Setting setting) {
    const Index usual = thinnestSlab(workspace, plan, volume);
    if (!workspace.backend().isCard()) return usual;
    if (setting.volumeOnDisk || setting.watched) return std::max(usual, 3 * kernelDepth);
    return setting.volumeHeld ? volume.planes : 2 * deepest;
}

/// Thin slabs let results leave while others are computed. But cone-beam slabs share rows, which are then read
/// and filtered again, so this takes the thinnest that repeat no more than `repetition` times the rows.
std::vector<Slab> chooseSlabs(const FbpPlan& plan, const Grid& grid, Index thinnest, Index mostPlanes,
                              double repetition, double reach) {
    if (mostPlanes < grid.size.planes && mostPlanes > kernelDepth) mostPlanes -= mostPlanes % kernelDepth;
    if (thinnest >= mostPlanes) return slabsOf(plan, grid, mostPlanes, reach);
    const auto rowsOnce = static_cast<double>(rowsUnder(plan.upright, grid, reach).size());
    for (Index planes = thinnest; planes < mostPlanes; planes *= 2) {
        auto slabs = slabsOf(plan, grid, planes, reach);
        Index rows = 0;
        for (const Slab& slab : slabs) rows += slab.uprightRows.size();
        if (rows <= repetition * rowsOnce) return slabs;
    }
    return slabsOf(plan, grid, mostPlanes, reach);
}

}  // namespace

Slab Slab::of(const FbpPlan& plan, Range planes, Range uprightRows) {
    const Range reshaped = uprightRows.empty() ? Range{} : reshapedRowsFor(plan, uprightRows);
    return {planes, uprightRows, reshaped, plan.reshaping.sourceRows(reshaped)};
}

Index viewsPerBatch(const FbpPlan& plan, Index rows, Index wantedBytes, Index roomBytes) {
    const Index views = plan.upright.viewCount(), columns = std::max(plan.upright.columns, plan.measured.columns);
    const Index bytes = std::min(wantedBytes, roomBytes / batchCopies(plan));
    const Index most = std::clamp<Index>(bytes / Shape{columns, std::max<Index>(rows, 1), 1}.bytes(), 1, views);
    return ceilDiv(views, ceilDiv(views, most));
}

FbpCut::FbpCut(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Setting setting)
    : layering(chooseLayering(workspace, plan.upright, grid, LayeredUse::fdk)) {
    const Index room = workspace.blockBytes();
    const Index planeBytes = setting.volumeHeld ? 0 : Shape{grid.size.columns, grid.size.rows, 1}.bytes();
    const Index slabRoom = room - std::min(room / 2, batchCopies(plan) * usualBatchBytes);
    Index mostPlanes = ceilDiv(grid.size.planes, piecesToShare(workspace));
    // A thin slab takes nearly as long as one of twice its planes.
    overlapsOutput = 2 * planeBytes * std::min(mostPlanes, kernelDepth) <= slabRoom;
    const Index stagedBytes = (overlapsOutput ? 2 : 1) * planeBytes;
    if (stagedBytes > 0) mostPlanes = std::clamp<Index>(slabRoom / stagedBytes, 1, mostPlanes);
    if (plan.fourier)
        cutForGridding(workspace, plan, grid, mostPlanes, stagedBytes);
    else
        cutForBackprojection(workspace, plan, grid, setting, mostPlanes, stagedBytes, /*roomy=*/false);
    considerKeepingRows(workspace, plan, setting);
    if (!keepsRows || plan.fourier) return;
    // Kept rows save more time than large pieces do, so those get only the room that is left.
    FbpCut roomy = *this;
    roomy.cutForBackprojection(workspace, plan, grid, setting, mostPlanes, stagedBytes, /*roomy=*/true);
    roomy.considerKeepingRows(workspace, plan, setting);
    if (roomy.keepsRows) *this = roomy;
}

void FbpCut::considerKeepingRows(const Workspace& workspace, const FbpPlan& plan, Setting setting) {
    if (!workspace.backend().isCard() || workspace.workers().size() > 1 || setting.projectionsOnCard || plan.rises)
        return;
    constexpr double harmlessRepetition = 1.1;
    Index reads = 0;
    for (const Slab& slab : slabs) reads += (setting.decodesWholePlanes ? measuredRows : slab.measuredRows).size();
    const Index kept = Shape{plan.measured.columns, measuredRows.size(), plan.measured.planes}.bytes();
    keepsRows = reads > harmlessRepetition * measuredRows.size() && bytes + kept <= workspace.blockBytes();
    if (keepsRows) bytes += kept;
}

void FbpCut::cutForBackprojection(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Setting setting,
                                  Index mostPlanes, Index stagedBytes, bool roomy) {
    // Writing is slower than all else, and so worth more repeated reading if it can start sooner.
    const double repetition = setting.volumeOnDisk ? 2.2 : !setting.volumeHeld || setting.watched ? 1.5 : 1.05;
    Index thinnest =
        layering ? thinnestInLayers(workspace, plan, grid.size, setting) : thinnestSlab(workspace, plan, grid.size);
    // A card computes a small volume faster than it starts a second slab.
    constexpr Index smallVolumeBytes = Index{16} << 20;
    if (workspace.backend().isCard() && !setting.watched && grid.size.bytes() <= smallVolumeBytes)
        thinnest = grid.size.planes;
    // The first slab then waits for every frame, and a thick one is computed meanwhile.
    if (roomy && setting.decodesWholePlanes)
        thinnest = std::max(thinnest, roundUp(ceilDiv(grid.size.planes, 3), kernelDepth));
    const Index mostRows =
        take(chooseSlabs(plan, grid, thinnest, mostPlanes, repetition, layering ? Layering::reach : 0));
    bytes = stagedBytes * slabs.front().planes.size();
    // Every batch reads and writes its slab once, so batches grow with the volume, unless they wait for a disk and
    // room is short. Projections that are on the card already have no upload to overlap.
    const Index share = !setting.projectionsOnCard ? 8 : layering ? 1 : 2;
    const Index wanted =
        std::max(usualBatchBytes, setting.projectionsInMemory || roomy ? grid.size.bytes() / share : 0);
    batchViews = viewsPerBatch(plan, mostRows, wanted, workspace.blockBytes() - bytes);
    // The views of a batch share their rows, and those of a long stretch of a helix would take them all.
    constexpr Index helixBatches = 8, fewestViews = 32;
    if (plan.rises)
        batchViews = std::min(batchViews, std::max(ceilDiv(plan.upright.viewCount(), helixBatches), fewestViews));
    bytes += batchCopies(plan) * Shape{plan.upright.columns, mostRows, batchViews}.bytes();
}

Index FbpCut::take(std::vector<Slab> chosen) {
    slabs = std::move(chosen);
    mostMeasuredRows = 0;
    measuredRows = {};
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
    return mostRows;
}

void FbpCut::cutForGridding(const Workspace& workspace, const FbpPlan& plan, const Grid& grid, Index mostPlanes,
                            Index stagedBytes) {
    const GriddingLayout layout = GriddingPlan::layoutFor(plan.upright, grid, workspace.precision());
    const Index room = workspace.blockBytes(), views = plan.upright.viewCount();
    const Index rowBytes = Shape{std::max(plan.upright.columns, plan.measured.columns), 1, 1}.bytes();
    const Index threadBytes = workspace.backend().isCard() ? 0 : bytesForCpuThreads(layout);
    const auto bytesFor = [&](Index planes, Index rows, Index batch, Index pairs) {
        return threadBytes + stagedBytes * planes + batchCopies(plan) * rowBytes * rows * batch +
               layout.bytesFor(batch, pairs);
    };
    // Every batch transforms the slab's planes anew, so slabs get thinner until one batch has all views, or until
    // the rows that they share cost more than that saves.
    constexpr Index usualPlanes = 32, rowsForACall = 2;
    FbpCut trial = *this;
    double leastCost = INFINITY;
    Index rows = 0;
    const Index fillCard = workspace.backend().isCard() ? usualBatchBytes / (rowBytes * views) / 2 * 2 : 0;
    for (Index planes = std::min(std::max(fillCard, usualPlanes), mostPlanes);; planes = ceilDiv(planes, 4) * 2) {
        const Index trialRows = trial.take(slabsOf(plan, grid, planes));
        // Kernels count a batch's frequencies in an int.
        Index batches = ceilDiv(views, std::numeric_limits<int>::max() / layout.frequencies());
        while (batches < views && bytesFor(planes, trialRows, ceilDiv(views, batches), 1) > room)
            batches += ceilDiv(batches, 8);
        trial.batchViews = ceilDiv(views, batches);
        if (const double cost = batches + 1.0 * (trialRows + rowsForACall) / planes; cost < leastCost) {
            *this = trial;
            leastCost = cost;
            rows = trialRows;
        }
        if (planes <= 2 || batches == 1) break;
    }
    // More pairs share their weights and fill a card, but that is worth only so much memory.
    const Index planes = slabs.front().planes.size();
    const Index wanted =
        std::max(std::clamp(2 * grid.size.bytes(), Index{768} << 20, Index{3} << 30), grid.size.bytes() / 4);
    griddedPairs = ceilDiv(planes, 2);
    while (griddedPairs > 1 && (layout.bytesFor(batchViews, griddedPairs) > wanted ||
                                bytesFor(planes, rows, batchViews, griddedPairs) > room))
        griddedPairs = ceilDiv(griddedPairs, 2);
    bytes = bytesFor(planes, rows, batchViews, griddedPairs);
}

}  // namespace tomodesk
