#include "engine/operator/split_voxels.hpp"

#include <algorithm>

#include "engine/operator/sharing.hpp"
#include "kernels/shared/frame_steps.hpp"

namespace tomodesk {

std::optional<SplitVoxels> SplitVoxels::within(const Workspace& workspace, const Grid& grid, int side) {
    constexpr Index mostBytes = Index{512} << 20, fewestFinePlanes = 16;
    const Index planeBytes = Shape{grid.size.columns, grid.size.rows, side * side * side + 1}.bytes();
    const Index planes = std::min(std::min(mostBytes, workspace.blockBytes() / 2) / planeBytes, grid.size.planes);
    if (planes < grid.size.planes && planes * side < fewestFinePlanes) return {};
    return SplitVoxels(grid, side, ceilDiv(grid.size.planes, ceilDiv(grid.size.planes, planes)));
}

Grid SplitVoxels::fineGrid(Range planes) const {
    const Grid slab = grid_.slab(planes);
    const double first = 0.5 / side_ - 0.5;
    return {{slab.size.columns * side_, slab.size.rows * side_, slab.size.planes * side_},
            slab.voxel / static_cast<double>(side_),
            slab.position({first, first, first}),
            slab.axes};
}

void SplitVoxels::read(Backend& backend, const Array& volume, Progress& progress, const Work& work) const {
    const Array room = backend.allocate(fineGrid({0, planesEach_}).size);
    for (const Range planes : Range{0, grid_.size.planes}.split(planesEach_)) {
        const Array fine = room.planes({0, planes.size() * side_});
        const std::vector<ViewTerms> terms(planes.size());
        for (int k = 0; k < side_; ++k)
            backend.correct({RepeatPixels{.side = side_}, terms}, volume.planes(planes), fine.everyNthPlane(k, side_),
                            {});
        const Progress::Part part = partFor(progress, planes, grid_.size.planes);
        work(fineGrid(planes), fine);
    }
}

void SplitVoxels::write(Backend& backend, const Array& volume, Progress& progress, const Work& work) const {
    const Array room = backend.allocate(fineGrid({0, planesEach_}).size);
    const Array means = backend.allocate(grid_.slab({0, planesEach_}).size);
    backend.apply(Fill{}, {&volume, 1}, {0, grid_.size.planes});
    for (const Range planes : Range{0, grid_.size.planes}.split(planesEach_)) {
        const Array fine = room.planes({0, planes.size() * side_});
        const Progress::Part part = partFor(progress, planes, grid_.size.planes);
        work(fineGrid(planes), fine);
        const std::vector<ViewTerms> terms(planes.size());
        const std::array sumAndMean{volume.planes(planes), means.planes({0, planes.size()})};
        for (int k = 0; k < side_; ++k) {
            backend.correct({BinPixels{.columns = side_, .rows = side_}, terms}, fine.everyNthPlane(k, side_),
                            sumAndMean[1], {});
            backend.apply(Axpby{.b = static_cast<float>(side_ * side_)}, sumAndMean, {0, planes.size()});
        }
    }
}

}  // namespace tomodesk
