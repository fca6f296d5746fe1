// A preview of an iterative algorithm: a small region around the crosshair, solved until it has converged.
#pragma once

#include <QString>

#include "gui/model/loaded_scan.hpp"

namespace tomodesk::gui {

/// The job's algorithm converges in few enough passes.
bool hasSlab(const ResolvedJob& job);
/// Why this job has none all the same; empty if it has.
QString slabObstacle(const ResolvedJob& job);

/// The pixels of the XY slice that it shows. They hold still while `position` moves a little.
Grid slabPlane(const Grid& grid, Vec3 position);
/// The job of those pixels and of a few slices on either side.
Job slabJob(const LoadedScan& scan, const Grid& plane);

}  // namespace tomodesk::gui
