#pragma once

#include <array>

#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// Where a volume's voxels lie in the world, in mm. A slab and an oblique slice are grids too.
struct Grid {
    Shape size;
    Vec3 voxel{1, 1, 1};
    Vec3 origin;  ///< the centre of the first voxel
    /// Orthonormal directions in which the three indices grow.
    std::array<Vec3, 3> axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};

    static Grid centred(Shape size, Vec3 voxel, Vec3 middle = {});

    Vec3 position(Vec3 index) const;
    Vec3 indexAt(Vec3 position) const;
    Vec3 alongAxes(Vec3 vector) const { return {dot(vector, axes[0]), dot(vector, axes[1]), dot(vector, axes[2])}; }
    /// A displacement in the world, in voxels.
    Vec3 indexStep(Vec3 displacement) const;
    Vec3 middle() const;
    /// The centres of the corner voxels, moved outwards by `margin` voxels.
    std::array<Vec3, 8> corners(double margin = 0) const;
    Grid slab(Range planes) const;

    bool operator==(const Grid&) const = default;
};

}  // namespace tomodesk
