#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/job/resolve/resolved_job.hpp"
#include "engine/prepare/prepared_scan.hpp"

namespace tomodesk {

/// What the job's options and its scan's file ask for. A correction that can't be made adds an error to the job.
Corrections resolveCorrections(ResolvedJob& job, const StoredScan& scan, const Reference& flat);

}  // namespace tomodesk
