// Filtered back-projection of a helical scan. docs/guide/helical-scans.md describes the method.
#pragma once

#include "engine/geometry/seen_heights.hpp"
#include "engine/operator/fbp/angular_cover.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {

/// The part of a helix that one tier is made from. Its angles, and those of its orbit, run on past a full turn.
struct Sweep {
    Arc arc;
    /// Radians for each view.
    std::vector<double> shares;
    /// In mm for each radian.
    double rise = 0;
    /// Of the tier's voxels.
    Heights heights;
};

/// Warns if the pitch leaves too little coverage. Throws InputError unless the views keep turning and rising one way.
FbpPlan planHelix(const Geometry& geometry, Orbit orbit, const FilterSettings& settings, Progress& progress);

}  // namespace tomodesk
