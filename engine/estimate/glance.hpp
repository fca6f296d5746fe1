// Quick looks at frames.
#pragma once

#include <span>
#include <string>

#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"

namespace tomodesk {

/// The means of equal blocks along a few rows of a frame, row after row. NaN where a block has no value.
using Glance = std::vector<float>;

struct GlanceLayout {
    Index rows = 3, blocks = 16;
    /// Values from here up don't count.
    float masked = INFINITY;
};

/// One for each plane.
std::vector<Glance> glancesAt(const Array& frames, GlanceLayout layout, Progress& progress);

/// Of the values that are finite; NaN if none is.
double meanOf(std::span<const float> values);
float quantileOf(std::vector<float> values, double share);

/// Block by block.
Glance medianOf(const std::vector<Glance>& glances);

/// Ascending indices as an option's list, such as "0,17,100-120".
std::string indexListText(const std::vector<Index>& indices);

}  // namespace tomodesk
