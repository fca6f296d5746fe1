// A scan's health. docs/reference/health.md gives each check with its threshold.
#pragma once

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

struct Health {
    std::vector<Finding> findings;
    /// Sentences on what could not be checked.
    std::vector<std::string> gaps;
    bool framesChecked = false;
};

/// Adds the findings of a job with no errors, and advice on it. It reads frames only if `health` says that they were
/// checked.
void examine(const OpenedJob& job, Health& health, Progress& progress);

}  // namespace tomodesk
