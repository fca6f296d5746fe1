#pragma once

#include "engine/io/volume_draft.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

/// Throws OptionError unless it rises.
std::optional<ValueWindow> outputWindowOf(const Settings& job);

/// How the job's volume is written to `path`. The job that it records has what `resolved` found in place of auto.
VolumeOutput volumeOutput(const Job& job, const ResolvedJob& resolved, const std::filesystem::path& path,
                          bool overwrite);

/// As in a job file, but with absolute paths.
std::string jobJson(const Job& job);

/// For each option that the search gave: its value, its origin, the evidence and any uncertainty.
std::string foundJson(const ResolvedJob& job);

}  // namespace tomodesk
