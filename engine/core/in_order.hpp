#pragma once

#include <functional>
#include <string_view>

#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Calls work(0) to work(count - 1) on all threads, and reports progress. Unlike a parallel loop it starts them in
/// ascending order, which suits disks and the caches of compressed files.
void forEachInOrder(Index count, Progress& progress, const std::function<void(Index)>& work);

/// Copies that way, between arrays that may both be on a disk, with about a MiB for each thread.
void copyInOrder(const Array& from, const Array& to, Progress& progress);

/// Reads an array into host memory that way. Throws InputError, which names `what`, if it is larger than the RAM.
Array loadInOrder(const Array& array, std::string_view what, Progress& progress);

}  // namespace tomodesk
