#pragma once

#include <optional>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"

namespace tomodesk {

/// A volume on another grid with the same axes, interpolated linearly as it is read. Voxels that coincide are copied
/// exactly. Past the outermost voxels it holds `outside`, or else their values.
Array regridded(const Array& values, const Grid& from, const Grid& to, std::optional<float> outside = {});

}  // namespace tomodesk
