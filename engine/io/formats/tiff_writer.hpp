#pragma once

#include <functional>
#include <span>

#include "engine/core/array.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/io/atomic_file.hpp"

namespace tomodesk {

/// An upper bound on the size of the file that writeTiffStack makes.
double tiffStackBytes(Shape size);

/// Writes an ImageJ stack of float32, as BigTIFF if it passes 4 GiB. Calls `written` with the fraction done.
void writeTiffStack(AtomicFile& file, const Array& values, const Grid& grid,
                    const std::function<void(double)>& written);

}  // namespace tomodesk
