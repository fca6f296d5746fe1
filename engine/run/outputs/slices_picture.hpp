#pragma once

#include <filesystem>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk {

/// Writes a PNG of the middle xy, xz and yz slices, side by side and to scale, with y or z upwards.
void writeSlicesPicture(const std::filesystem::path& file, const Array& volume, const Grid& grid, bool overwrite);

}  // namespace tomodesk
