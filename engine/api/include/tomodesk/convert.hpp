#pragma once

#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

/// As `tomodesk convert`, with its options. The output's name chooses the format. Returns the grid of the volume that
/// was written, or that the surface was made from.
Grid convert(const std::filesystem::path& volume, const std::filesystem::path& output, const Options& options = {},
             bool overwrite = false, const Monitor& monitor = {});
/// The same, for a volume in host memory, in attenuation per mm.
Grid convert(ConstArray volume, const Grid& grid, const std::filesystem::path& output, const Options& options = {},
             bool overwrite = false, const Monitor& monitor = {});

}  // namespace tomodesk::api
