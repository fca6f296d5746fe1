#include "engine/core/in_order.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace tomodesk {

void forEachInOrder(Index count, Progress& progress, const std::function<void(Index)>& work) {
    progress.checkpoint();
    std::atomic<Index> next = 0, done = 0;
    tbb::parallel_for(Index{0}, std::min<Index>(count, tbb::this_task_arena::max_concurrency()), [&](Index) {
        try {
            for (Index item = next++; item < count; item = next++) {
                // Isolated, or a thread that waits inside `work` could take up this loop a second time.
                tbb::this_task_arena::isolate([&] { work(item); });
                progress.advance(static_cast<double>(++done) / count);
            }
        } catch (...) {
            next = count;
            throw;
        }
    });
}

void forPlanesInOrder(Shape shape, Progress& progress, const std::function<void(Range)>& work) {
    constexpr Index batchFloats = Index{1} << 15;
    const auto batches = Range{0, shape.planes}.split(ceilDiv(batchFloats, std::max(shape.planeSize(), Index{1})));
    forEachInOrder(std::ssize(batches), progress, [&](Index batch) { work(batches[batch]); });
}

}  // namespace tomodesk
