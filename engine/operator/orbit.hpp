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
};

struct Orbit {
    std::vector<Station> stations;
    /// Radians: the mean angle between the plane of rotation and the ray to the detector's middle.
    double elevation = 0;
};

/// Throws InputError, naming an algorithm that can do better, unless the views lie near a circle about the z axis.
Orbit orbitOf(const Geometry& geometry);

[[noreturn]] void refuseForFbp(const std::string& reason);

}  // namespace tomodesk
