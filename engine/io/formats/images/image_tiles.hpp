#pragma once

#include <functional>
#include <optional>

#include "engine/core/array.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// Fills the tile that is so many along each axis. It is dense and whole, even at the far edges.
using LoadTile = std::function<void(Vector3<Index> at, float* to)>;

/// The most that may be kept decoded for one stack, if the job sets no limit.
Index usualCacheBytes();

/// An array whose files are read best in tiles, which may span many planes. The latest ones are kept, up to about
/// `cacheBytes`.
Array tiledArray(Shape shape, Shape tile, Index cacheBytes, LoadTile load);

}  // namespace tomodesk
