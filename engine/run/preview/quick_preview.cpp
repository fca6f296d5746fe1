#include "engine/run/preview/quick_preview.hpp"

#include <algorithm>

#include "engine/geometry/seen_heights.hpp"
#include "engine/operator/regridding.hpp"

namespace tomodesk {
namespace {

constexpr Index mostPixels = 192, mostViews = 192, mostVoxels = 256;

Framing roughFraming(const ResolvedJob& job, Framing framing, Index viewsOfASlice) {
    const Shape shape = job.selection.shape();
    const Index wanted = ceilDiv(std::max(shape.columns, shape.rows), mostPixels);
    // A few rows are either kept as they are, or binned so mildly that the outer ones still count.
    const bool rowsStay = job.selection.rows.size() < framing.bin * wanted;
    const Index most = std::min(shape.columns, rowsStay ? wanted : shape.rows / 8);
    framing.bin *= std::clamp<Index>(most, 1, wanted);
    framing.views.clear();
    for (Index view = 0; view < shape.planes; view += ceilDiv(viewsOfASlice, mostViews))
        framing.views.push_back(job.selection.views[view]);
    return framing;
}

/// Fewer than all, in a helix.
Index viewsOfASlice(const Geometry& geometry) {
    const Orbit orbit = orbitOf(geometry);
    const double seen = SeenHeights::ofScan(geometry).everywhere.length();
    const double share = orbit.travel > orbit.wobble ? std::clamp(seen / orbit.travel, 0.0, 1.0) : 1;
    return std::max<Index>(std::llround(share * geometry.viewCount()), 1);
}

/// Of one scan.
FbpInput roughInput(const ResolvedJob& job, const ScanSource& source, const FbpInput& full) {
    const Framing framing = roughFraming(job, source.preparation.framing, viewsOfASlice(job.geometry));
    return {source.withFraming(framing), framed(job.scanGeometry, framing), full.filter, full.method};
}

Grid coarser(const Grid& grid) {
    const auto fewer = [](Index count) { return ceilDiv(count, ceilDiv(count, mostVoxels)); };
    const Shape size = grid.size;
    Grid coarse = grid;
    coarse.size = {fewer(size.columns), fewer(size.rows), fewer(size.planes)};
    coarse.voxel = {grid.voxel.x * size.columns / coarse.size.columns, grid.voxel.y * size.rows / coarse.size.rows,
                    grid.voxel.z * size.planes / coarse.size.planes};
    coarse.origin = coarse.origin + grid.middle() - coarse.middle();
    return coarse;
}

}  // namespace

QuickPreview quickPreview(const ResolvedJob& job, const FbpInput& full, std::span<const Grid> grids) {
    QuickPreview quick{roughInput(job.parts.empty() ? job : *job.parts.front().job, full.source, full)};
    FbpInput& all = quick.input;
    for (std::size_t k = 0; k < job.parts.size(); ++k) {
        const FbpInput part = roughInput(*job.parts[k].job, full.source.joined[k], full);
        all.source.joined.push_back(part.source);
        if (k == 0) continue;
        all.filter.joints[k - 1] = all.geometry.viewCount();
        all.geometry = all.geometry.joined(job.parts[k].place.placed(part.geometry));
    }
    for (const Grid& grid : grids) quick.grids.push_back(coarser(grid));
    return quick;
}

Array enlarged(const Array& coarse, Shape size) {
    if (coarse.shape() == size) return coarse;
    const Shape few = coarse.shape();
    const Vec3 voxel{1.0 * size.columns / few.columns, 1.0 * size.rows / few.rows, 1.0 * size.planes / few.planes};
    Array fine = Array::allocate(size);
    copyValues(regridded(coarse, Grid::centred(few, voxel), Grid::centred(size, {1, 1, 1})), fine);
    return fine;
}

}  // namespace tomodesk
