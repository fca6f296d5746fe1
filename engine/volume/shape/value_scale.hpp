// Calibration of a volume's values to Hounsfield units or density.
#pragma once

#include "engine/geometry/grid.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

/// The mean of the finite voxels in a ball. Throws InputError if there are none.
double meanInBall(const Array& values, const Grid& grid, Vec3 center, double radius);

/// The values on the straight line that takes from[0] to to[0], and from[1] to to[1].
Array linearlyMapped(const Array& values, std::array<double, 2> from, std::array<double, 2> to,
                     const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
