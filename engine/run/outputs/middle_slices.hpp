// The middle slices of a volume, for pictures.
#pragma once

#include <span>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

struct SlicePanel {
    Index width = 0, height = 0;
    /// The top row first. All are finite.
    std::vector<float> values;
};

struct MiddleSlices {
    /// The side of their pixels, in mm.
    double pixel = 0;
    /// The xy, xz and yz slices, with y or z upwards.
    std::array<SlicePanel, 3> panels;
};

/// The volume's longest side takes from `leastSide` to `mostSide` pixels.
MiddleSlices middlePanels(const Array& volume, const Grid& grid, Index leastSide, Index mostSide, Progress& progress);

/// The values that become black and white. A few outliers don't count.
std::pair<float, float> greyWindow(std::span<const SlicePanel> panels);

}  // namespace tomodesk
