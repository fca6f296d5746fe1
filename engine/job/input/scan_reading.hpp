#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/job/job.hpp"

namespace tomodesk {

/// What a job says that its scan can't be opened without. Throws OptionError.
ScanReading scanReading(const Job& job, Command command = Command::reconstruct);

}  // namespace tomodesk
