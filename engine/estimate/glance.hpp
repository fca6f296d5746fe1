// Quick looks at frames.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/geometry/geometry.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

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
Glance difference(Glance glance, const Glance& subtracted);
/// The root mean square of a - b.
double distance(const std::vector<float>& a, const std::vector<float>& b);

/// Ascending indices as an option's list, such as "0,17,100-120".
std::string indexListText(const std::vector<Index>& indices);

struct GlancedView {
    Index view;
    /// Less the dark.
    Glance glance;
    bool bad = false;
};

/// Marks short stretches in which something blocked the beam or the sample was gone, among the views that aren't bad
/// yet. `closely` gives a glance at many more rows of a view.
void markInterruptions(std::vector<GlancedView>& views, bool intensity, const Geometry& geometry,
                       const std::function<Glance(Index view)>& closely);

}  // namespace tomodesk
