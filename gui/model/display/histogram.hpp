#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/core/array.hpp"

namespace tomodesk::gui {

struct Interval {
    double low = 0, high = 1;

    double width() const { return high - low; }
    double middle() const { return (low + high) / 2; }
    double at(double fraction) const { return std::lerp(low, high, fraction); }
    double fractionOf(double value) const { return (value - low) / width(); }
    bool operator==(const Interval&) const = default;
};

struct Histogram {
    /// What the bins cover, and the part of it that makes a good window. Neither is ever empty.
    Interval range, bulk;
    std::vector<int> counts;

    /// From an even sample of the finite values of an array, wherever it lives.
    static Histogram of(const Array& values);
};

}  // namespace tomodesk::gui
