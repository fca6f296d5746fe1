// Vectorised passes over pixels, in place. A dead pixel is one that is not finite.
#pragma once

#include <span>

#include "kernels/shared/portable.hpp"

namespace tomodesk {

/// (value - dark) / open, where `open` is flat - dark; NaN unless that is positive and finite. True if none is NaN.
bool toTransmission(std::span<float> values, const float* dark, const float* open);

bool allFinite(std::span<const float> values);

}  // namespace tomodesk
