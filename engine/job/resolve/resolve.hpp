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
void fill(ResolvedJob& job, std::string_view name, Value value, Origin origin = Origin::fallback);
/// Unless its option has an error already.
void addError(ResolvedJob& job, const OptionError& error);

/// Blames the option that the message starts with, or else `name`.
OptionError blame(std::string_view name, const InputError& error);

/// Runs `step`, and turns its bad input into an OptionError.
template <class Step>
auto blaming(std::string_view name, Step step) {
    try {
        return step();
    } catch (const OptionError&) {
        throw;
    } catch (const InputError& error) {
        throw blame(name, error);
    }
}

/// Runs `step`, and notes its bad input in the job's errors. True if there was none.
template <class Step>
bool attempt(ResolvedJob& job, std::string_view name, Step step) {
    try {
        blaming(name, step);
        return true;
    } catch (const OptionError& error) {
        addError(job, error);
        return false;
    }
}

/// Fills what decides which other options apply: `vectors`, `values` and, from an RTK file, the beam and the detector.
void resolveKindOfScan(ResolvedJob& job, const StatedGeometry& stated);
/// Fills `scanGeometry` and `circular`. True if it could.
bool resolveGeometry(ResolvedJob& job, const StatedGeometry& stated);
/// Fills `selection`. True if it could.
bool resolveSelection(ResolvedJob& job);
/// Fills `grid`, after the other two.
void resolveGrid(ResolvedJob& job);

/// The choice of `beam` that means this.
std::string beamName(Beam beam);

}  // namespace tomodesk
