#include "engine/job/quick_preview.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

namespace tomodesk {
namespace {

constexpr Index mostPixels = 192, mostViews = 192, mostVoxels = 256;

Framing roughFraming(const ResolvedJob& job, Framing framing) {
    const Shape shape = job.selection.shape();
    const Index wanted = ceilDiv(std::max(shape.columns, shape.rows), mostPixels);
    // A few rows are either kept as they are, or binned so mildly that the outer ones still count.
    const bool rowsStay = job.selection.rows.size() < framing.bin * wanted;
    const Index most = std::min(shape.columns, rowsStay ? wanted : shape.rows / 8);
    framing.bin *= std::clamp<Index>(most, 1, wanted);
    framing.views.clear();
    for (Index view = 0; view < shape.planes; view += ceilDiv(shape.planes, mostViews))
        framing.views.push_back(job.selection.views[view]);
    return framing;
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

struct Between {
    Index low, high;
    float share;
};

std::vector<Between> placesAlong(Index coarse, Index fine) {
    std::vector<Between> places;
    for (Index i = 0; i < fine; ++i) {
        const double at = std::clamp<double>((i + 0.5) * coarse / fine - 0.5, 0, coarse - 1);
        const auto low = static_cast<Index>(at);
        places.push_back({low, std::min(low + 1, coarse - 1), static_cast<float>(at - low)});
    }
    return places;
}

float blend(float low, float high, float share) {
    return low + share * (high - low);
}

}  // namespace

QuickPreview quickPreview(const ResolvedJob& job, const FbpInput& full, std::span<const Grid> grids) {
    const Framing framing = roughFraming(job, full.source.preparation.framing);
    QuickPreview quick{{full.source.withFraming(framing), framed(job.scanGeometry, framing), full.filter}};
    for (const Grid& grid : grids) quick.grids.push_back(coarser(grid));
    return quick;
}

Array enlarged(const Array& coarse, Shape size) {
    if (coarse.shape() == size) return coarse;
    Array fine = Array::allocate(size);
    const Block from = coarse.block(), to = fine.block();
    const auto xs = placesAlong(from.shape.columns, size.columns), ys = placesAlong(from.shape.rows, size.rows),
               zs = placesAlong(from.shape.planes, size.planes);
    tbb::parallel_for(Index{0}, size.planes * size.rows, [&](Index line) {
        const Between y = ys[line % size.rows], z = zs[line / size.rows];
        std::vector<float> row(from.shape.columns);
        for (Index x = 0; x < std::ssize(row); ++x)
            row[x] = blend(blend(from.row(z.low, y.low)[x], from.row(z.low, y.high)[x], y.share),
                           blend(from.row(z.high, y.low)[x], from.row(z.high, y.high)[x], y.share), z.share);
        float* out = to.row(line / size.rows, line % size.rows);
        for (const Between& x : xs) *out++ = blend(row[x.low], row[x.high], x.share);
    });
    return fine;
}

}  // namespace tomodesk
