#pragma once

#include <span>

#include "engine/core/quantile.hpp"

namespace tomodesk {

/// The median size of the second differences of unit noise: sqrt(6) times that of a normal variable.
inline constexpr double unitSecondDifference = 1.6522;

/// The deviation of the white noise on finite values that mostly change smoothly.
inline double noiseOf(std::span<const float> values) {
    std::vector<float> bends;
    for (std::size_t k = 2; k < values.size(); ++k)
        bends.push_back(std::abs(values[k - 2] - 2 * values[k - 1] + values[k]));
    return bends.empty() ? 0 : median(bends) / unitSecondDifference;
}

}  // namespace tomodesk
