// The search for a job's center, tilt and direction of rotation.
#pragma once

#include "engine/align/alignment.hpp"
#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// The columns, rows and views in use of a circular scan, with no center.
CircularScan selectedScan(const ResolvedJob& job);

/// Reads the job's columns, rows and views, unbinned; the result refers to the whole frames.
Alignment searchAxis(const OpenedJob& job, Sought sought, Progress& progress);

/// In degrees: the tilt that moves the furthest pixel in use by one pixel.
double tiltOfOnePixel(const ResolvedJob& job);

}  // namespace tomodesk
