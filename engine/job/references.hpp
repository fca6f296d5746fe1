#pragma once

#include "engine/io/scan.hpp"
#include "engine/job/resolved_job.hpp"
#include "engine/prepare/prepared_scan.hpp"

namespace tomodesk {

/// Leaves out the flats and darks that the job skips, and relates each view's dose to that of the remaining flats.
void chooseReferences(ResolvedJob& job, const Scan& scan, Preparation& preparation);

}  // namespace tomodesk
