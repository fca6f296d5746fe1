// How much each ray counts in filtered back-projection, so that every line through the sample counts once.
#pragma once

#include <vector>

#include "engine/core/progress.hpp"
#include "engine/operator/orbit.hpp"

namespace tomodesk {

struct ViewWeights {
    /// Radians for each view.
    std::vector<double> shares;
    /// As FilterTask::columnWeights.
    std::vector<float> columns;
};

/// If the detector is offset, this widens `upright` to reach as far on both sides of the axis, since the filter spreads
/// each row past its short side; the added columns have no weight. Warns of too little coverage.
ViewWeights weighViews(Geometry& upright, const Orbit& orbit, Progress& progress);

}  // namespace tomodesk
