// Where each of several scans of one sample lies. docs/guide/joining-scans.md describes the method.
#pragma once

#include "engine/estimate/estimator.hpp"

namespace tomodesk {

struct FoundPlaces {
    /// In the first scan.
    std::vector<ScanPlace> places;
    std::vector<Finding> findings;
};

/// `scans` are the searched inputs of `job`, and could be parts of one. Throws OptionError, with their names, for scans
/// that match no other.
FoundPlaces findPlaces(const Job& job, std::span<const OpenedJob> scans, const WorkspaceMaker& workspaceFor,
                       Progress& progress);

}  // namespace tomodesk
