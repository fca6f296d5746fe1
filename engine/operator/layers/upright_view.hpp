// An upright cone-beam view in the index space of a grid, in float64.
#pragma once

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "kernels/shared/layers.hpp"

namespace tomodesk {

/// Its vectors are (p, q, z), where q is the grid's x for axis 0, and its y for axis 1.
class UprightView {
public:
    UprightView(const Geometry& detector, const View& view, const Grid& grid, int axis);

    Vec3 source() const { return source_; }
    /// From the source to a pixel.
    Vec3 ray(double column, double row) const { return first_ + u_ * column + Vec3{0, 0, rowStep_ * row}; }
    /// The columns with any weight on the grid. The grid must be ahead of the source.
    Range shadow() const;
    /// Over the grid and a voxel around it. It is 1 on the parallel to the detector through the world's origin.
    double leastDepth() const;
    double columnsPerVoxel() const;
    double mostRowsPerPlane() const;

    LayeredView layered(LayeredUse use, int index) const;

private:
    /// These two are (per p, per q, offset), and depth is 1 on the detector.
    Vec3 columnForm() const;
    Vec3 depthForm() const;
    std::array<Vec3, 4> corners() const;

    Vec3 source_, first_, u_;
    double rowStep_, across_, along_, originDepth_;
    Index columns_;
};

}  // namespace tomodesk
