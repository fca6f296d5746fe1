#pragma once

#include <span>

#include "engine/core/range.hpp"

namespace tomodesk {

/// How far above and below a dead pixel its neighbours are sought, unless its whole row is dead.
inline constexpr Index deadPixelReach = 8;

struct DeadPixels {
    Index count = 0;
    /// Some row had no live pixel, so its values may come from any distance.
    bool wholeRows = false;
};

/// Replaces each value that is not finite by the mean of the nearest live pixels to its left, to its right, above and
/// below, weighted by 1 / distance. A row with no live pixel is then interpolated between the nearest others. If no
/// pixel lives, nothing changes. Only pixels in the rows `counted` are counted.
DeadPixels fillDeadPixels(std::span<float> image, Index columns, Range counted);

}  // namespace tomodesk
