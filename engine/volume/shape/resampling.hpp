// Turning, cropping and resampling.
#pragma once

#include "engine/geometry/grid.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

/// Where a grid's voxels lie after a right-handed turn about x, then y, then z, through the origin.
Grid turnedGrid(Grid grid, Vec3 degrees);
/// The turn that takes these orthonormal, right-handed directions to x, y and z.
Vec3 turnOnto(const std::array<Vec3, 3>& directions);
/// The smallest grid along x, y and z that holds `grid`, with voxels as fine.
Grid uprightGrid(const Grid& grid);

/// The values at the voxels of `to`, by cubic interpolation, and averaged where those are coarser. Voxels that
/// coincide are copied. Those outside `from` get `outside`.
Array resampled(const Array& values, const Grid& from, const Grid& to, float outside, const VolumeMemory& memory,
                Progress& progress);

}  // namespace tomodesk
