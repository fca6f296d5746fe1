// The views' angles, as the options or the scan's file give them.
#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// One for each view; evenly spread if nothing gives any. A unit in an angle file's title sets `angle-unit`, unless
/// that was given. Throws InputError.
Numbers anglesInDegrees(ResolvedJob& job, const StatedGeometry& stated);

/// After that: whether the job or its angle file said which unit the angles have.
bool angleUnitIsStated(const ResolvedJob& job);

/// Of an angle file or array. `lines` is the value of `angle-lines`.
Index angleCount(const Value& file, const std::optional<Numbers>& lines);

}  // namespace tomodesk
