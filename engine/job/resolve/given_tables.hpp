// The shift and filter files that options name, in the engine's units.
#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// In pixels, to the right or `down`.
std::vector<double> readShifts(const ResolvedJob& job, const std::filesystem::path& file, bool down);

std::vector<double> readGains(const std::filesystem::path& file);

}  // namespace tomodesk
