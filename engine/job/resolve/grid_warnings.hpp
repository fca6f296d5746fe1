#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// The pixels in use as they appear at the axis, in mm.
struct FieldOfView {
    double width, height;
    /// The z of their middle.
    double level;
};

/// Warns if the job's grid and field don't suit each other, which gives a plausible picture with wrong values.
void warnOfGrid(ResolvedJob& job, FieldOfView field);

}  // namespace tomodesk
