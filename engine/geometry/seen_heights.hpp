// Which z a view sees.
#pragma once

#include "engine/geometry/field.hpp"

namespace tomodesk {

/// In mm. It is empty if `low` is above `high`.
struct Heights {
    double low = 0, high = 0;

    double length() const { return high - low; }
    double middle() const { return (low + high) / 2; }
};

struct SeenHeights {
    Heights onAxis;
    /// At every point of the field of view. A cone is narrower near its source, and tilted rows end early on one side.
    Heights everywhere;

    static SeenHeights ofView(const Geometry& geometry, const View& view, const DetectorAtAxis& detector);
    /// On average over the views.
    static SeenHeights ofScan(const Geometry& geometry);
};

/// Of the cylinder that the further side of the detector sweeps.
double fieldRadius(const DetectorAtAxis& detector);

}  // namespace tomodesk
