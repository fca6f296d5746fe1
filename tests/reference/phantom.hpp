// Objects whose line integrals are known in closed form.
#pragma once

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {

/// Its axes are those of the world. Where ellipsoids overlap, their attenuations add.
struct Ellipsoid {
    Vec3 centre, radii;
    double attenuation;
};

using Phantom = std::vector<Ellipsoid>;

/// Each pixel is the mean of samples x samples rays.
Values lineIntegrals(const Phantom& phantom, const Geometry& geometry, int samples = 2);
/// Each voxel is the mean of 4 x 4 x 4 points.
Values voxelised(const Phantom& phantom, const Grid& grid);

}  // namespace tomodesk::reference
