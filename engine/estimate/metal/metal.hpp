#pragma once

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// For the health report of a job that leaves metal alone. It mends a very small copy of the scan on the CPU.
std::optional<Finding> findMetal(const OpenedJob& job, Progress& progress);

}  // namespace tomodesk
