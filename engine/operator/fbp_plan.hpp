#pragma once

#include <string>
#include <vector>

#include "engine/core/progress.hpp"
#include "engine/geometry/geometry.hpp"
#include "kernels/shared/fbp.hpp"

namespace tomodesk {

struct FilterSettings {
    std::string window = "ram-lak";

    bool operator==(const FilterSettings&) const = default;
};

/// All that filtered back-projection needs to know about a scan, for any grid. Each measured view is weighted and
/// resampled onto a flat, upright detector; its rows are filtered; and `upright` is back-projected.
struct FbpPlan {
    Shape measured;
    /// The same views on a detector whose rows are level. It is wider than the measured one if that is offset.
    Geometry upright;
    /// The members of a FilterTask for the whole scan.
    FilterLayout layout;
    std::vector<FilterView> views;
    std::vector<float> columnWeights, response;
};

/// Warns of too little coverage. Throws InputError for a geometry that FBP can't handle, naming an algorithm that can.
FbpPlan planFbp(const Geometry& geometry, const FilterSettings& settings, Progress& progress);

}  // namespace tomodesk
