// A resolved job's options, as the lower layers take them.
#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/corrections/framing.hpp"
#include "engine/job/resolve/resolved_job.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {

/// The rotation and the mirroring alone.
Framing wholeFrames(const ResolvedJob& job);
Framing framing(const ResolvedJob& job);
SampleExtent sampleExtent(const ResolvedJob& job);
/// Its own method, or for an iterative job the one that makes previews and starts.
const Analytic& analyticOf(const ResolvedJob& job);
/// For that method. Reads `filter-file`.
FilterSettings filterSettings(const ResolvedJob& job);
Supersampling supersampling(const ResolvedJob& job);
Precision precision(const ResolvedJob& job);
/// Throws an OptionError if the job demands layers for a method that can't take them.
ProjectorKind projectorKind(const ResolvedJob& job);

/// Throws an OptionError that blames `name` if `bytes` are more than `available`. `what` takes them.
void checkMemory(const Option& name, std::string_view what, double bytes, Index available = availableHostMemory());

}  // namespace tomodesk
