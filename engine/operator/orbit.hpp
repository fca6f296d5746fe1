// A scan as a turn about the z axis, which is what filtered back-projection needs.
#pragma once

#include <string>
#include <vector>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// Where one view stands.
struct Station {
    double angle = 0;  ///< radians: t of docs/reference/conventions.md
    Vec3 toSource;     ///< level, and of unit length
    Vec3 across;       ///< the level direction in which the source moves
    /// The source's distance from the axis; for parallel beam, the level part of the rays' unit direction.
    double radius = 0;
    /// The z at which the ray to the detector's middle passes the axis.
    double height = 0;
};

struct Orbit {
    std::vector<Station> stations;
    /// Radians: the mean angle between the plane of rotation and the ray to the detector's middle.
    double elevation = 0;
    /// In mm: how far the views move along the axis, and how much of that FBP can take for one circle.
    double travel = 0, wobble = 0;
    /// Radians by which the sources' angles to the plane of rotation differ.
    double sourceSpread = 0;
};

/// Throws InputError, naming an algorithm that can do better, unless the views lie near a cylinder about the z axis.
Orbit orbitOf(const Geometry& geometry);
/// The same, unless they also stay at one height.
void checkIsCircle(const Orbit& orbit);

[[noreturn]] void refuseForFbp(const std::string& reason);

}  // namespace tomodesk
