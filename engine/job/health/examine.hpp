// A scan's health. docs/health.md gives each check with its threshold.
#pragma once

#include "engine/job/pipeline.hpp"
#include "engine/job/scan_source.hpp"

namespace tomodesk {

/// Adds the findings of a job with no errors, and advice on it.
void examine(const OpenedJob& job, Health& health, Progress& progress);

/// Blank and repeated frames. `blank` gets the blank ones, counted among the views in use.
std::vector<Finding> examineSequence(const OpenedJob& job, std::vector<Index>& blank, Progress& progress);

/// `integrals` are unbinned, and of the `views` of the scan. Warns if the angles leave nothing to compare.
std::optional<Finding> examineMovement(const ResolvedJob& job, const Array& integrals, std::span<const Index> views,
                                       Progress& progress);

}  // namespace tomodesk
