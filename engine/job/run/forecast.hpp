#pragma once

#include "engine/job/input/scan_source.hpp"
#include "engine/job/pipeline.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/workspace.hpp"
#include "engine/solvers/region.hpp"

namespace tomodesk {

/// Where an iterative job keeps its arrays: all on the card if they fit there, and else none.
Workspace solverWorkspace(const OpenedJob& job, const Region& region, const Workspace& workspace, int ranks);

/// All of a Forecast but the time, for one of `all` ranks. `plan` is null for an iterative job. With no `output`, the
/// volume is an array.
Forecast forecastMemory(const OpenedJob& job, const Workspace& workspace, const FbpPlan* plan,
                        const VolumeOutput* output, const Ranks& all);

}  // namespace tomodesk
