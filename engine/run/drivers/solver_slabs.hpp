// In a parallel beam the slices hardly depend on each other, so a solver needs only a slab at a time.
#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// The planes of each slab, or none if the job is not solved so. They follow from the job alone, so that limits, ranks
/// and resuming leave the volume as it is.
std::vector<Range> solverSlabs(const ResolvedJob& job);

/// Whether a stopped run keeps finished planes, and not a solver's state.
inline bool finishesByPlanes(const ResolvedJob& job) {
    return !job.iterative() || !solverSlabs(job).empty();
}

}  // namespace tomodesk
