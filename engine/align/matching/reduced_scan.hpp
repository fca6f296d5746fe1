// Small copies of a scan, which searches reconstruct and project again and again.
#pragma once

#include "engine/align/mirror_pairs.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk::align {

/// How many columns and rows make one sample. What is left over at the right and the bottom is dropped.
struct Reduction {
    Index columns = 1, rows = 1;

    /// The mildest that leaves frames of this shape at most so many columns, and their volume as many voxels as a
    /// cube of `side`.
    static Reduction toFit(Shape frames, Index mostColumns, Index side);

    Geometry of(const Geometry& geometry) const;
};

struct ReducedScan {
    Reduction reduction;
    /// In host memory or a scratch file.
    Array values;

    /// Values that are not finite count as 0.
    static ReducedScan read(const Workspace& workspace, const Array& integrals, Reduction reduction,
                            Progress& progress);

    /// This scan and ever coarser copies, down to about `leastColumns`, the coarsest first.
    std::vector<ReducedScan> pyramid(const Workspace& workspace, Index leastColumns, Progress& progress) const;
};

Image imageOf(const Array& stack, Index plane);
void store(const Image& image, const Array& stack, Index plane);
/// The stack with its first and its last row repeated so many times, as they are read.
Array taller(const Array& stack, Index added);

/// Reconstructs and projects on a grid that holds all that a geometry sees, with voxels as large as its pixels.
class Reprojector {
public:
    Reprojector(const Workspace& workspace, const Geometry& geometry, const SampleExtent& extent);

    const Workspace& workspace() const { return workspace_; }
    const Grid& grid() const { return grid_; }
    Array newVolume() const { return workspace_.allocate(grid_.size); }

    /// With another grid, for frames of any binning.
    Reprojector on(const Grid& grid) const;

    /// For a flat sample that faces the source at angle 0 and fills the frames, with this share of their width as its
    /// depth.
    Reprojector onSlab(double depth) const;

    /// Moves the grid along the axis, to the middle of what another geometry sees.
    void follow(const Geometry& geometry);

    /// Throws InputError if FBP can't take the geometry.
    void reconstruct(const Geometry& geometry, const Array& stack, const Array& volume, Progress& progress) const;
    void project(const Geometry& geometry, const Array& volume, const Array& stack, Progress& progress) const;

private:
    Workspace workspace_;
    FilterSettings filter_;
    Grid grid_;
};

}  // namespace tomodesk::align
