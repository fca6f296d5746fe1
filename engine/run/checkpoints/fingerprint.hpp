#pragma once

#include <map>
#include <span>
#include <string>

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// Text, by name, for all that decides a job's volume but the number of iterations. It has no paths and no dates, so it
/// holds when the files move to another machine. It is part of the checkpoint format.
using Fingerprint = std::map<std::string, std::string>;

/// The name of an option's entry.
std::string entryOf(const Option& option);

/// Of the options and the geometry. Reads the files that options name.
Fingerprint settingsFingerprint(const OpenedJob& job);
/// With a checksum of one row of every frame, flat and dark; of 32 frames each if rows are slow to reach.
Fingerprint sampledFingerprint(const OpenedJob& job, Progress& progress);

/// Under this name a fingerprint has `storedBytesText`, from version 2 of the format on.
inline constexpr const char* storedBytesKey = "stored bytes";
/// A checksum of the job's `files` as they are stored, so nothing is decoded: of all their bytes up to 1 GiB, and
/// beyond that of several blocks for each frame.
std::string storedBytesText(const OpenedJob& job, std::span<const std::filesystem::path> files, Progress& progress);

}  // namespace tomodesk
