#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/core/portable.hpp"

namespace tomodesk {

/// How many rows above and below a pixel decide what it is.
inline constexpr Index shadowReach = 1;
/// What a pixel counts as that no photon reached.
inline constexpr float leastCounts = 0.5f;

/// Replaces each transmission of 0: by the least that can be measured where no photon passed the sample, and by NaN
/// where the pixel dropped out. `open` is the flat less the dark, and `nextView` gives the same rows of a view beside
/// it.
void tellShadowsFromDropouts(std::span<float> image, Index columns, const float* open,
                             const std::function<std::vector<float>()>& nextView);

}  // namespace tomodesk
