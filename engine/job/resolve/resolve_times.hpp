// Which views make the volume of one time.
#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// Among all the views of a time series, whether they are in use or not.
Range viewsOfTime(const ResolvedJob& job, Index time);

}  // namespace tomodesk
