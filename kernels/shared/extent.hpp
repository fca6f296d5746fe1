#pragma once

#include <cmath>

#include "kernels/base/range.hpp"

namespace tomodesk {

/// The least interval that holds some positions.
struct Extent {
    float low = INFINITY, high = -INFINITY;

    TOMODESK_HD void add(float position, float reach = 0) { add(Extent{position - reach, position + reach}); }
    TOMODESK_HD void add(Extent other) {
        low = lesser(low, other.low);
        high = greater(high, other.high);
    }
    /// Of any of these positions, less `factor` times any of the others.
    TOMODESK_HD Extent less(float factor, Extent other) const {
        return {low - factor * (factor > 0 ? other.high : other.low),
                high - factor * (factor > 0 ? other.low : other.high)};
    }
    /// The whole numbers strictly inside it.
    Range inside() const {
        if (!(low < high)) return {};
        return {static_cast<Index>(std::floor(low)) + 1, static_cast<Index>(std::ceil(high))};
    }
};

}  // namespace tomodesk
