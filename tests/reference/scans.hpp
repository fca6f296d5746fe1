// Short ways to state the scans of tests.
#pragma once

#include <functional>

#include "engine/geometry/circular_scan.hpp"

namespace tomodesk::reference {

std::vector<double> evenAngles(Index count, double arc, double start = 0);

/// Half a turn in parallel beam, and otherwise a full turn with the source two widths from the axis and a magnification
/// of 2.5. A pixel is 1 mm at the axis. `change` then alters it.
Geometry scanOf(Beam beam, Shape stack, const std::function<void(CircularScan&)>& change = {});

/// About the line through the origin along `axis`.
Vec3 rotated(Vec3 a, Vec3 axis, double degrees);
/// Each view is turned about a random line through the origin by up to `degrees`, and its detector is moved by up to
/// `pixels`.
Geometry wobbled(Geometry geometry, double degrees, double pixels, unsigned seed);

}  // namespace tomodesk::reference
