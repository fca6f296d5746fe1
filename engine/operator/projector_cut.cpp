#include "engine/operator/projector_cut.hpp"

#include <algorithm>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/layers/layered_projector.hpp"
#include "engine/operator/sharing.hpp"

namespace tomodesk {
namespace {

/// Consecutive parts, all about as large, of at most `most`.
std::vector<Range> evenParts(Index count, Index most) {
    return Range{0, count}.split(ceilDiv(count, ceilDiv(count, std::clamp<Index>(most, 1, count))));
}

/// For each of the two staging buffers of an array.
Index floatsEach(Index room, bool held, bool otherHeld, Shape whole) {
    return held ? whole.count() : room / (otherHeld ? 2 : 4) / Index{sizeof(float)};
}

Index mostRowsReached(const Geometry& geometry, const Grid& grid, const std::vector<Range>& slabs,
                      const LayeredProjector* layers) {
    if (slabs.size() == 1) return geometry.rows;
    Index most = 1;
    for (const Range planes : slabs) most = std::max(most, rowsReached(geometry, grid.slab(planes), layers).size());
    return most;
}

}  // namespace

Range rowsReached(const Geometry& geometry, const Grid& grid, const LayeredProjector* layers) {
    // Joseph's interpolation reaches one voxel past the centres of the outermost voxels.
    if (layers == nullptr) return rowsUnder(geometry, grid, 1);
    // Cubic interpolation reaches two pixels along both sides of the upright detector.
    const Index spread = layers->upright() ? 3 : 0;
    const Range all{0, geometry.rows};
    const Range rows = rowsUnder(geometry.withRows(all.grown(spread)), grid, Layering::reach);
    return rows.empty() ? rows : rows.shifted(-spread).grown(spread).within(all);
}

Index uprightCopyBytes(const Workspace& workspace, const LayeredProjector* layers) {
    if (layers == nullptr || !layers->upright()) return 0;
    const Index wanted = std::max(layers->upright()->stackShape().bytes() / 4 + 1, Index{256} << 20);
    return std::min(wanted, workspace.blockBytes() / 4);
}

ProjectorCut ProjectorCut::forward(const Workspace& workspace, const Geometry& geometry, const Grid& grid,
                                   bool volumeHeld, bool stackHeld, const LayeredProjector* layers) {
    const Index room = workspace.blockBytes() - uprightCopyBytes(workspace, layers);
    const Shape stack = geometry.stackShape();
    const Index floats = floatsEach(room, stackHeld, volumeHeld, stack);
    ProjectorCut cut{
        evenParts(grid.size.planes, floatsEach(room, volumeHeld, stackHeld, grid.size) / grid.size.planeSize())};
    // A band no taller than a slab's shadow needs few slabs, so the traffic grows only as the volume does.
    cut.bands = evenParts(stack.rows, std::max(mostRowsReached(geometry, grid, cut.slabs, layers),
                                               floats / (stack.columns * stack.planes)));
    const Index rows = cut.bands.front().size();
    const Index shared = ceilDiv(stack.planes, ceilDiv(piecesToShare(workspace), std::ssize(cut.bands)));
    cut.batches = evenParts(stack.planes, std::min(shared, floats / (stack.columns * rows)));
    cut.largestPart = {stack.columns, rows, cut.batches.front().size()};
    return cut;
}

ProjectorCut ProjectorCut::backward(const Workspace& workspace, const Geometry& geometry, const Grid& grid,
                                    bool volumeHeld, bool stackHeld, const LayeredProjector* layers) {
    const Index room = workspace.blockBytes() - uprightCopyBytes(workspace, layers);
    const Shape stack = geometry.stackShape();
    const Index shared = ceilDiv(grid.size.planes, piecesToShare(workspace));
    const Index most = std::min(shared, floatsEach(room, volumeHeld, stackHeld, grid.size) / grid.size.planeSize());
    // A card's kernels take this many planes at once, and spend as long on fewer.
    constexpr Index depth = 128;
    const bool aligned = layers == nullptr && workspace.backend().isCard() && most > depth && most < shared;
    ProjectorCut cut{
        aligned ? Range{0, grid.size.planes}.split(most - most % depth) : evenParts(grid.size.planes, most),
        {{0, stack.rows}}};
    const Index rows = mostRowsReached(geometry, grid, cut.slabs, layers);
    cut.batches = evenParts(stack.planes, floatsEach(room, stackHeld, volumeHeld, stack) / (stack.columns * rows));
    cut.largestPart = {stack.columns, rows, cut.batches.front().size()};
    return cut;
}

}  // namespace tomodesk
