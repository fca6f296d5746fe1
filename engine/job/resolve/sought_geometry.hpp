// The parts of a geometry that a search starts from, or has found.
#pragma once

#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// The job leaves a distance of its source to the search.
bool seeksDistance(const Settings& job);

/// Fills the distances that `given` leaves to the search, and that no file states, with values to start from.
void startDistances(ResolvedJob& job, const Job& given);

/// Moves the views as the search has found. That leaves the grid as it is.
void applyMotion(ResolvedJob& job);

}  // namespace tomodesk
