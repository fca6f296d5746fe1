#pragma once

#include <string>

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// The motion that was found, or zeros, as CSV with a line for each stored view. The options for column shifts and row
/// shifts read it.
std::string motionTable(const ResolvedJob& job);

}  // namespace tomodesk
