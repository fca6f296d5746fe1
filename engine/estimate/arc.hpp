#pragma once

#include "engine/align/arc_search.hpp"
#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// The scan turns about an axis that stands square to the beam, and so has opposite rays.
bool isPlainTurn(const ResolvedJob& job);

/// The step that the job's angles have; absent unless they are even.
std::optional<double> evenStep(const ResolvedJob& job);

/// As findArc; undecided unless the job's angles are even.
FoundArc searchArc(const OpenedJob& job, bool exactly, Progress& progress);

}  // namespace tomodesk
