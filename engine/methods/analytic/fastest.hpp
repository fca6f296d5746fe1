#pragma once

#include "engine/methods/method.hpp"

namespace tomodesk {

/// Filtered back-projection, by the Fourier method where that can take the scan and is clearly faster on any device.
const Analytic& fastestFbp(const Geometry& geometry, const Grid& grid);

}  // namespace tomodesk
