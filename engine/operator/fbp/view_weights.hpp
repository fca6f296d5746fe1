// How much each ray counts in filtered back-projection, so that every line through the sample counts once.
#pragma once

#include <vector>

#include "engine/operator/orbit.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

struct Sweep;

struct ViewWeights {
    /// Radians for each view.
    std::vector<double> shares;
    /// As FilterTask::columnWeights.
    std::vector<float> columns;
};

/// Whether the views go round the axis, but for a gap that an offset detector's weights can bear.
bool makesFullTurn(const Geometry& geometry);
/// Far off centre, on a full turn.
bool isOffsetDetector(const Geometry& geometry);

/// For `upright`, which is `seen` or continues it. If the detector is offset, this widens both to reach as far on
/// either side of the axis, since the filter spreads each row past its short side; the added columns have no weight.
/// With a `sweep` the views are a part of a helix. Else it warns of too little coverage.
ViewWeights weighViews(Geometry& seen, Geometry& upright, const Orbit& orbit, const Sweep* sweep, Progress& progress);

}  // namespace tomodesk
