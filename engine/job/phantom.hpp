// Analytic phantoms, from the descriptions in resources/phantoms.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

struct Ellipsoid {
    Vec3 center, radii;  ///< in mm
    double turn = 0;     ///< about z, in degrees
    /// Per mm; it adds to that of the ellipsoids that this one overlaps.
    double attenuation = 0;
};

/// Every phantom fits in a cube of this many mm a side about the origin.
inline constexpr double phantomWidth = 24;

std::vector<std::string_view> phantomNames();
std::vector<Ellipsoid> loadPhantom(std::string_view name);

/// Writes the line integrals of these rows of a view, each the mean of four rays. The detector is flat, a fan's rows
/// are level, and the source lies outside the phantom.
void projectPhantom(std::span<const Ellipsoid> phantom, const Geometry& geometry, Index view, Range rows, float* to);

}  // namespace tomodesk
