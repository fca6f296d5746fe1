// Several scans as one job. docs/guide/joining-scans.md gives the rules.
#pragma once

#include "engine/job/input/scan_source.hpp"

namespace tomodesk {

/// The job of one of the inputs alone, on its own default grid.
Job jobOfInput(const Job& job, Index input);

/// For messages: its file, or its place in the list.
std::string nameOfInput(const Job& job, Index input);

/// Indices of the scans at these heights, from the lowest up.
std::vector<Index> upwards(const Numbers& heights);

/// In the first scan's coordinates, as they are typed, or else as all the files state them; or nothing.
std::optional<Numbers> knownHeights(const Job& job, std::span<const OpenedJob> scans);

/// The views of all `scans`, which are the opened inputs of `job`, in their `places`. With no places, which is so
/// before the search, they lie at their known heights, or else all at one. Like any opened job it may have errors.
OpenedJob joinedJob(const Job& job, std::span<const OpenedJob> scans, std::vector<ScanPlace> places);

}  // namespace tomodesk
