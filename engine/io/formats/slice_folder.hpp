// A volume as a folder of slice_0000.tif, slice_0001.tif and so on. The folder is replaced as a whole, and only if it
// holds nothing but such slices.
#pragma once

#include <filesystem>

#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"
#include "engine/geometry/grid.hpp"

namespace tomodesk {

void checkSliceFolder(const std::filesystem::path& path, Shape size, bool overwrite);

void writeSliceFolder(const std::filesystem::path& path, const Array& values, const Grid& grid, bool overwrite,
                      Progress& progress);

}  // namespace tomodesk
