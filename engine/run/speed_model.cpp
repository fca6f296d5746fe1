#include "engine/run/speed_model.hpp"

#include <oneapi/tbb/task_arena.h>

namespace tomodesk {

double SpeedModel::rate(const Work& work) const {
    if (const auto seen = seen_.find(work.name); seen != seen_.end()) return seen->second;
    return card_ ? work.perCard
                 : work.perThread * std::min<double>(tbb::this_task_arena::max_concurrency(), work.mostThreads);
}

void SpeedModel::record(const Work& work, double amount, const Stopwatch& watch) {
    // Shorter work is mostly overhead, and says little about longer work unless it was faster than expected.
    constexpr double telling = 0.05;
    const double seconds = watch.seconds();
    if (amount > 0 && seconds > 0 && (seconds >= telling || amount / seconds > rate(work)))
        seen_[work.name] = amount / seconds;
}

}  // namespace tomodesk
