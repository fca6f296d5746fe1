// What the moments of a sample's shadow show, with no need of opposite rays.
#pragma once

#include "engine/align/alignment.hpp"

namespace tomodesk::align {

/// The center about which the shadow's centroid swings; none unless the whole sample is in view.
std::optional<Estimate> centerOfSwing(const Array& integrals, const CircularScan& scan, Progress& progress);

enum class AxisLies { upright, across, eitherWay };

/// Matter keeps its place along the axis as it turns, so sums across the axis stay as they are, unless the sample
/// leaves the frames. Upright if nothing moves.
AxisLies whichWayAxisLies(const Array& integrals, Progress& progress);

/// A few views show nothing but noise.
bool isFeatureless(const Array& integrals, Progress& progress);

}  // namespace tomodesk::align
