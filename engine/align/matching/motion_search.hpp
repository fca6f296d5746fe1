// Finds how each view has moved, by matching it to the projection of the others. docs/guide/motion.md has the method.
#pragma once

#include "engine/align/matching/reduced_scan.hpp"
#include "engine/geometry/motion.hpp"

namespace tomodesk::align {

/// Scans with fewer can't be searched.
constexpr Index leastViewsForMotion = 12, leastColumnsForMotion = 24;

struct MotionFit {
    /// With no part that only moves the whole sample.
    std::vector<ViewMotion> motion;
    /// In pixels, as root mean squares over the views: how far a frame moves, and how much of that may be noise.
    double size = 0, uncertainty = 0;
    /// The share of the frames' detail that the other views don't predict, without that motion and with it.
    double before = 0, after = 0;
    /// How many views have moved further along the axis than a circular scan allows.
    Index heldBack = 0;
};

/// `integrals` are of views in the order of their angles, on a flat detector, and are read once. Without `turns`,
/// views only shift. Throws InputError if FBP can't take the geometry.
MotionFit findMotion(const Workspace& workspace, const Array& integrals, const Geometry& geometry,
                     const SampleExtent& extent, bool turns, Progress& progress);

/// In degrees: how far the axis of a tilt series that stands still is turned in all its frames. A few views suffice.
/// Nothing unless that is clear.
std::optional<double> findAxisTurn(const Workspace& workspace, const Array& integrals, const Geometry& geometry,
                                   const SampleExtent& extent, Progress& progress);

}  // namespace tomodesk::align
