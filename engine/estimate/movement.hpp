#pragma once

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// The angles leave something to compare.
bool movementShows(const ResolvedJob& job);

/// Reads the first four views in use and the last four, and about thirty more where those can't tell.
std::optional<Finding> findMovement(const OpenedJob& job, Progress& progress);

/// The views of a circular scan jump by half a pixel or more from one to the next.
bool shakes(const OpenedJob& job, Progress& progress);

}  // namespace tomodesk
