#include "engine/job/run/speed_model.hpp"

#include <oneapi/tbb/task_arena.h>

namespace tomodesk {

SpeedModel::SpeedModel(const Backend& backend) {
    const double threads = tbb::this_task_arena::max_concurrency(), read = 1e8 * std::min(threads, 4.0), disk = 1e9;
    if (!backend.isCard())
        perSecond_ = {read, 1e8 * threads, 3e8 * threads, 2e9 * threads, 5e8 * threads, disk, 4e7 * threads};
    else
        perSecond_ = {read, 5e9, 3e10, 3e11, 8e10, disk, 4e9};
}

void SpeedModel::record(Work work, double amount, const Stopwatch& watch) {
    // Shorter work is mostly overhead, and says little about longer work unless it was faster than expected.
    constexpr double telling = 0.05;
    double& rate = perSecond_[static_cast<int>(work)];
    const double seconds = watch.seconds();
    if (amount > 0 && seconds > 0 && (seconds >= telling || amount / seconds > rate)) rate = amount / seconds;
}

}  // namespace tomodesk
