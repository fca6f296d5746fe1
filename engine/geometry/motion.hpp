// Movement during a scan, as a change of each view's geometry.
#pragma once

#include <span>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// How a view's detector must be moved to where it stood against the sample. That undoes the movement as shifting the
/// frame to the right and down, and turning it counterclockwise about its middle, would.
struct ViewMotion {
    /// In pixels.
    double right = 0, down = 0;
    /// In degrees.
    double turn = 0;
};

/// `motion` has an entry for each view. The detector is flat.
Geometry withMotion(Geometry geometry, std::span<const ViewMotion> motion);

}  // namespace tomodesk
