#pragma once

#include <filesystem>

#include "engine/job/job.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Scans an analytic phantom. `settings` holds options of Command::simulate, which are `beam` (cone unless set) and
/// those of Step::start. Writes the projections to `simulatedProjections(jobFile)`, then the job that reconstructs
/// them to `jobFile`, replacing both, and returns that job. It doesn't know of `center-error`, as a real one wouldn't.
Job simulateScan(const Job& settings, const std::filesystem::path& jobFile, Progress& progress);

std::filesystem::path simulatedProjections(const std::filesystem::path& jobFile);

}  // namespace tomodesk
