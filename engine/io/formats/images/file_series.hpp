// Files whose names differ only in their numbers.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "engine/io/formats/images/image_names.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

using Names = std::vector<std::string>;
/// Names that differ only in their numbers, the signs of those, and letter case; in natural order.
using Series = Names;

/// Whether a name, or any folder or group on its path, marks images for `option`, keys::flat or keys::dark.
bool isNamedFor(OptionId option, const std::string& name);

/// The longest first.
std::vector<Series> groupIntoSeries(const Names& names);
std::string describeSeries(std::span<const Series> all);

/// The meaning of each of some `groups` of images, such as series or folders, by the name of one file in each: the most
/// that it can have beside any of the first few others.
std::vector<NameMeaning> meaningsAmong(const Names& groups);
/// A count of images, lessened by the chance that they are flats or darks.
double weightAsFrames(std::size_t images, const NameMeaning& meaning);
/// The series of several files that is most likely the frames; null if all are surely flats or darks.
const Series* leadingSeries(const std::vector<Series>& all);

/// Warns that the `others` are left out. Throws InputError if one of them might as well be the scan.
void leaveOut(const std::filesystem::path& folder, const Series& frames, const std::vector<Series>& others,
              Progress& progress);
/// The frames or the slices among `all`; the rest is left out.
Series chooseFrames(const std::filesystem::path& folder, std::vector<Series> all, Progress& progress);

/// Picks the images for `option`, keys::flat or keys::dark: those named so, else the one series that there is.
Names chooseReferences(const std::filesystem::path& folder, const std::vector<Series>& all, OptionId option);

}  // namespace tomodesk
