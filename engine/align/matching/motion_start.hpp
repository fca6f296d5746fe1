// Where the search for motion starts, from the frames alone.
#pragma once

#include "engine/align/matching/reduced_scan.hpp"
#include "engine/geometry/motion.hpp"

namespace tomodesk::align {

/// Takes the level of the lower side off each view. True if the sample then stands in air on both sides.
bool levelAir(const ReducedScan& scan, Progress& progress);

/// Leaves only the detail of each view, which the edges of the frames hardly cut off.
void removeBackground(const ReducedScan& scan, Progress& progress);

/// In pixels: brings each view onto the one before it. Nothing unless some view jumps too far for matching to follow.
std::optional<std::vector<ViewMotion>> chainedShifts(const ReducedScan& scan, Progress& progress);

/// Replaces the sideways shifts by those that put each view's center of mass on the `axis`, a column of the frames.
/// For a sample in air in a parallel beam, they differ from the true ones only by a move of the whole sample.
void centerMasses(const ReducedScan& scan, double axis, std::vector<ViewMotion>& motion, Progress& progress);

}  // namespace tomodesk::align
