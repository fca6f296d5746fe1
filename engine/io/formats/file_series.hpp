#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/progress.hpp"
#include "kernels/shared/portable.hpp"

namespace tomodesk {

/// Whether a name marks images for `option`, "--flat" or "--dark".
bool isNamedFor(std::string_view option, const std::string& name);

/// Picks a scan's frames from the `names` of the images in `folder`, and orders them by number. Warns of images that
/// it leaves out. Throws InputError for a gap, and if it can't tell which series is meant.
std::vector<std::string> chooseFrames(const std::filesystem::path& folder, const std::vector<std::string>& names,
                                      Progress& progress);

/// Picks the images for `option`, "--flat" or "--dark": those named so, else the one series that there is.
std::vector<std::string> chooseReferences(const std::filesystem::path& folder, const std::vector<std::string>& names,
                                          std::string_view option);

/// For each of the `flats`, how many of the ordered `frames` were taken before it: by a word such as "after" in its
/// name, or by a number that goes on from theirs. Empty unless the names tell it for all.
std::vector<Index> placeFlatsByName(const std::vector<std::string>& flats, const std::vector<std::string>& frames);

}  // namespace tomodesk
