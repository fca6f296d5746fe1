#pragma once

#include <span>
#include <vector>

#include "engine/core/portable.hpp"

namespace tomodesk {

/// How far above and below a dead pixel its neighbors are sought, unless its whole row is dead.
inline constexpr Index deadPixelReach = 8;

/// Replaces each value that is not finite by the mean of the nearest live pixels to its left, to its right, above and
/// below, weighted by 1 / distance. A row with no live pixel is then interpolated between the nearest others. If no
/// pixel lives, nothing changes. Returns the number of dead pixels in each row.
std::vector<Index> fillDeadPixels(std::span<float> image, Index columns);

}  // namespace tomodesk
