#pragma once

#include "engine/corrections/prepared_scan.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// Leaves out the flats and darks that the job skips, and relates each view's dose to that of the remaining flats.
void chooseReferences(ResolvedJob& job, const StoredScan& scan, Preparation& preparation);

}  // namespace tomodesk
