#include "kernels/cpu/tasks.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

namespace tomodesk::cpu {

int threadCount() {
    return tbb::this_task_arena::max_concurrency();
}

void forEachTask(Index count, const std::function<void(Index)>& work) {
    if (count == 1) return work(0);
    tbb::parallel_for(Index{0}, count, work);
}

void forEachTask(Index count, Progress& progress, const std::function<void(Index)>& work) {
    // Reporting takes a lock, which many small tasks would queue for.
    const Index reportEvery = ceilDiv(count, 256);
    std::atomic<Index> finished = 0;
    forEachTask(count, [&](Index task) {
        progress.checkpoint();
        work(task);
        const Index done = ++finished;
        if (done % reportEvery == 0) progress.advance(static_cast<double>(done) / static_cast<double>(count));
    });
    progress.advance(1);
}

void forEachPart(Index count, Index step, Progress& progress, const std::function<void(Range)>& work) {
    forEachTask(ceilDiv(count, step), progress,
                [&](Index part) { work({part * step, lesser(count, (part + 1) * step)}); });
}

void forEachBatch(Index count, Index step, Progress& progress, const std::function<void(Range)>& work) {
    const auto fraction = [count](Index done) { return static_cast<double>(done) / static_cast<double>(count); };
    for (Index first = 0; first < count; first += step) {
        const Range batch{first, lesser(first + step, count)};
        const Progress::Part part(progress, fraction(batch.begin), fraction(batch.end));
        work(batch);
    }
    progress.advance(1);
}

}  // namespace tomodesk::cpu
