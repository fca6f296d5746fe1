#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk::gui {

struct Interval {
    double low = 0, high = 1;

    double width() const { return high - low; }
    double middle() const { return (low + high) / 2; }
    double at(double fraction) const { return std::lerp(low, high, fraction); }
    double fractionOf(double value) const { return (value - low) / width(); }
    bool operator==(const Interval&) const = default;
};

/// The values of the air and of the main material, and that of the surface between them.
struct Levels {
    double air = 0, surface = 0, material = 0;

    bool operator==(const Levels&) const = default;
};

struct Histogram {
    /// What the bins cover, and the part of it that makes a good window. Neither is ever empty.
    Interval range, bulk;
    std::vector<int> counts;
    /// Absent unless there are two materials to tell apart.
    std::optional<Levels> levels;

    /// From an even sample of the finite values of an array, wherever it lives.
    static Histogram of(const Array& values);
    /// With a `bulk` that suits the main material even beside metal. This is as quick, and takes the air to be at 0.
    static Histogram ofSlices(const Array& values);
    /// The same for any values, and with `levels`.
    static Histogram ofVolume(const Array& values, const Grid& grid);
};

}  // namespace tomodesk::gui
