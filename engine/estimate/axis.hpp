// The searches for a job's center, tilt, direction of rotation and angular range.
#pragma once

#include "engine/align/alignment.hpp"
#include "engine/align/arc_search.hpp"
#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// The columns, rows and views in use of a circular scan, with no center.
CircularScan selectedScan(const ResolvedJob& job);

/// Reads the job's columns, rows and views, unbinned; the result refers to the whole frames.
Alignment searchAxis(const OpenedJob& job, Sought sought, Progress& progress);

/// In degrees: the tilt that moves the furthest pixel in use by one pixel.
double tiltOfOnePixel(const ResolvedJob& job);

/// Enough that opposite views don't mirror each other, so that the search for the axis is only a start.
bool isSlanted(const ResolvedJob& job);

/// The scan turns about an axis that stands square to the beam, and so has opposite rays.
bool isPlainTurn(const ResolvedJob& job);

/// The step that the job's angles have; absent unless they are even.
std::optional<double> evenStep(const ResolvedJob& job);

/// As findArc; undecided unless the job's angles are even.
FoundArc searchArc(const OpenedJob& job, bool exactly, Progress& progress);

}  // namespace tomodesk
