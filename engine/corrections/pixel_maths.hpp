// Vectorized passes over pixels, in place. A dead pixel is one that is not finite.
#pragma once

#include <span>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// (value - dark) / open, where `open` is flat - dark; 0 at or below the dark level, and NaN if it isn't finite.
/// A value above the dark level counts as at least `least` above it. True if none is 0 or NaN.
bool toTransmission(std::span<float> values, const float* dark, const float* open, float least);

bool allFinite(std::span<const float> values);

}  // namespace tomodesk
