// Starts a job's solver, and forecasts it.
#pragma once

#include "engine/run/drivers/iterative_run.hpp"

namespace tomodesk {

/// On the job's whole grid, which the ranks share.
IterativeRun startSolver(const RunContext& run, const std::shared_ptr<Ranks>& ranks);
/// On a part of it, for this rank alone. `projections` are the whole scan's.
IterativeRun startSolver(const RunContext& run, const Region& part, const Array& projections);

double iterationSeconds(const RunContext& run, const Region& region);
/// Of the set-up and all likely iterations.
double solverSeconds(const RunContext& run, const Region& region);
/// As RunDriver::place.
double placeSolver(const ResolvedJob& resolved, const Region& region, Placement& arrays,
                   std::vector<std::string>& sentences);

}  // namespace tomodesk
