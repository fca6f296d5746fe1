#pragma once

#include <string>

#include "engine/geometry/motion.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// For each stored view; zeros if no motion is applied.
std::vector<ViewMotion> appliedMotion(const ResolvedJob& job);

/// That as CSV, with a line for each view. The options for column shifts and row shifts read it.
std::string motionTable(const ResolvedJob& job);

}  // namespace tomodesk
