#pragma once

#include <functional>

#include "engine/geometry/grid.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// Voxel supersampling for the tuned kernels, which take only whole voxels: slab by slab, the volume is copied to a
/// grid that has several voxels along each side of one.
class SplitVoxels {
public:
    using Work = std::function<void(const Grid& grid, const Array& volume)>;

    /// Nothing if the workspace has no room for slabs that are thick enough.
    static std::optional<SplitVoxels> within(const Workspace& workspace, const Grid& grid, int side);

    /// `work` reads each fine slab of `volume`.
    void read(Backend& backend, const Array& volume, Progress& progress, const Work& work) const;
    /// The transpose: `work` fills each fine slab, and their sums replace `volume`.
    void write(Backend& backend, const Array& volume, Progress& progress, const Work& work) const;

private:
    SplitVoxels(const Grid& grid, int side, Index planesEach) : grid_(grid), side_(side), planesEach_(planesEach) {}

    Grid fineGrid(Range planes) const;

    Grid grid_;
    int side_;
    Index planesEach_;
};

}  // namespace tomodesk
