// The steps from a Job to a ResolvedJob.
#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// For a scan whose stored frames have this shape. It reads the angle and vector files, and no others.
ResolvedJob resolveJob(const Job& job, Command command, Shape stored, const StatedGeometry& stated);
/// For a job with no scan, whose shape `detector` and `views` give. Throws OptionError if they don't.
ResolvedJob resolveWithoutScan(const Job& job, Command command);

/// Gives an option a value, unless it has one or is unavailable.
void fill(ResolvedJob& job, const Option& option, Value value, Origin origin = Origin::fallback);

/// Fills what decides which other options apply: `vectors`, `values` and, from an RTK file, the beam and the detector.
void resolveKindOfScan(ResolvedJob& job, const StatedGeometry& stated);
/// Fills `scanGeometry` and `circular`. True if it could.
bool resolveGeometry(ResolvedJob& job, const StatedGeometry& stated);
/// Fills `selection`. True if it could.
bool resolveSelection(ResolvedJob& job);
/// Fills `times`, and leaves only this time's among the `views` in use. Throws OptionError.
void resolveTimes(ResolvedJob& job, std::vector<Index>& views);
/// Fills `grid`, after the other two.
void resolveGrid(ResolvedJob& job);

/// For a scan that is one of `count`, and is opened alone.
std::string connectedScansWarning(Index count);

/// The choice of `beam` that means this.
std::string beamName(Beam beam);

}  // namespace tomodesk
