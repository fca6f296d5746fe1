#pragma once

#include <functional>

#include "engine/core/progress.hpp"
#include "engine/core/range.hpp"
#include "kernels/shared/block.hpp"

namespace tomodesk {

/// Calls work(0) to work(count - 1) on all threads, and reports progress. Unlike a parallel loop it starts them in
/// ascending order, which suits disks and the caches of compressed files.
void forEachInOrder(Index count, Progress& progress, const std::function<void(Index)>& work);

/// The same over the planes of `shape`, small ones several at a time.
void forPlanesInOrder(Shape shape, Progress& progress, const std::function<void(Range)>& work);

}  // namespace tomodesk
