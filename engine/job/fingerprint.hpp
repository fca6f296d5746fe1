#pragma once

#include <map>
#include <string>

#include "engine/job/scan_source.hpp"

namespace tomodesk {

/// Text, by name, for all that decides a job's volume but the number of iterations. It has no paths and no dates, so it
/// holds when the files move to another machine. It is part of the checkpoint format.
using Fingerprint = std::map<std::string, std::string>;

/// Of the options and the geometry. Reads the files that options name.
Fingerprint settingsFingerprint(const OpenedJob& job);
/// With a checksum of one row of every frame, flat and dark; of 32 frames each if rows are slow to reach.
Fingerprint wholeFingerprint(const OpenedJob& job, Progress& progress);

}  // namespace tomodesk
