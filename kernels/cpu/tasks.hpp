// Spreading work over threads.
#pragma once

#include <functional>

#include "kernels/base/progress.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk::cpu {

int threadCount();

/// Calls work(task) for every task from 0 up to `count`, on all threads.
void forEachTask(Index count, const std::function<void(Index)>& work);

/// The same, and reports the fraction of the tasks that are done.
void forEachTask(Index count, Progress& progress, const std::function<void(Index)>& work);

/// Calls work(part) for consecutive parts of `step` indices from 0 up to `count`, on all threads.
void forEachPart(Index count, Index step, Progress& progress, const std::function<void(Range)>& work);

/// Calls work(part) for the same parts in turn. Each call reports its own fraction from 0 to 1.
void forEachBatch(Index count, Index step, Progress& progress, const std::function<void(Range)>& work);

}  // namespace tomodesk::cpu
