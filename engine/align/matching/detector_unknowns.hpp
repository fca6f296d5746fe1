// The values of a circular scan that a calibration can find.
#pragma once

#include <map>

#include "engine/align/matching/least_squares.hpp"
#include "engine/geometry/circular_scan.hpp"

namespace tomodesk::align {

/// Projections show the source's distance only through the width of the fan, so the magnification is kept with it.
enum class Unknown : std::uint8_t { center, centerRow, tilt, slant, sourceDetector };

/// In the units of CircularScan.
using FoundUnknowns = std::map<Unknown, Estimate>;

/// The scan has a center and a central row.
double valueOf(const CircularScan& scan, Unknown unknown);
void setValue(CircularScan& scan, Unknown unknown, double value);

/// The change that misplaces details at the side of the detector by about a pixel.
double changeOfOnePixel(const CircularScan& scan, Unknown unknown);

/// Changes the unknowns of `scan` until its residuals are least, with probes of about `pixels`.
FoundUnknowns fitUnknowns(CircularScan& scan, std::span<const Unknown> unknowns, double pixels, int mostRounds,
                          const std::function<std::vector<float>(const CircularScan&)>& residualsOf);

}  // namespace tomodesk::align
