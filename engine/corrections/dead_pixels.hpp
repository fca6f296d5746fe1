// Finding dead pixels, and filling them in. See docs/guide/corrections.md.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/base/array.hpp"
#include "kernels/base/portable.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// How far above and below a dead pixel its neighbors are sought, unless its whole row is dead.
inline constexpr Index deadPixelReach = 8;

/// Replaces each value that is not finite by the mean of the nearest live pixels to its left, to its right, above and
/// below, weighted by 1 / distance. A row with no live pixel is then interpolated between the nearest others. If no
/// pixel lives, nothing changes. Returns the number of dead pixels in each row.
std::vector<Index> fillDeadPixels(std::span<float> image, Index columns);

/// How many rows above and below a pixel decide what it is.
inline constexpr Index shadowReach = 1;
/// What a pixel counts as that no photon reached.
inline constexpr float leastCounts = 0.5f;

/// Replaces each transmission of 0: by the least that can be measured where no photon passed the sample, and by NaN
/// where the pixel dropped out. `open` is the flat less the dark, and `nextView` gives the same rows of a view beside
/// it.
void tellShadowsFromDropouts(std::span<float> image, Index columns, const float* open,
                             const std::function<std::vector<float>()>& nextView);

/// The least value that is never a count: the largest of a type of 32 bits or more, and else infinity.
float alwaysMasked(std::optional<double> fullScale);

/// Puts NaN into a measured flat, less the dark, where it holds little but read noise.
void markUnresponsive(const Block& open);

/// Puts NaN into `open` where a few frames all stay dark, or at `fullScale`, between pixels that don't.
void markStuck(const Array& stored, const Block& dark, bool flatMeasured, std::optional<double> fullScale,
               const Block& open, Progress& progress);

}  // namespace tomodesk
