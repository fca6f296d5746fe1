// Pixels that are dead throughout a scan, though they read above the dark level. See docs/guide/corrections.md.
#pragma once

#include <optional>

#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"

namespace tomodesk {

/// The least value that is never a count: the largest of a type of 32 bits or more, and else infinity.
float alwaysMasked(std::optional<double> fullScale);

/// Puts NaN into a measured flat, less the dark, where it holds little but read noise.
void markUnresponsive(const Block& open);

/// Puts NaN into `open` where a few frames all stay dark, or at `fullScale`, between pixels that don't.
void markStuck(const Array& stored, const Block& dark, bool flatMeasured, std::optional<double> fullScale,
               const Block& open, Progress& progress);

}  // namespace tomodesk
