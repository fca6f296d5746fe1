// The flat detector with level rows that each measured view is resampled onto before it is filtered.
#pragma once

#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/orbit.hpp"

namespace tomodesk {

/// The same views on a detector whose `u` is the station's `across`, and whose `v` points down. It covers the measured
/// middle row, and is the measured detector wherever that already has these directions.
Geometry uprightDetector(const Geometry& measured, const Orbit& orbit);

/// Fills in how plan.upright is read from `measured`: plan.layout, apart from its lengths, and plan.views, with the
/// weight of a view that stands for one radian.
void planResampling(const Geometry& measured, const Orbit& orbit, FbpPlan& plan);

}  // namespace tomodesk
