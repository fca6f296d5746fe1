// What the passes over a volume have in common.
#pragma once

#include <condition_variable>
#include <mutex>

#include "engine/core/read_only_storage.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

inline double planeBytes(Shape shape) {
    return static_cast<double>(shape.planeSize()) * sizeof(float);
}

/// Where a plane lies in host memory, or else a copy in `buffer`.
inline const float* planeOf(const Array& array, Index plane, std::vector<float>& buffer) {
    return rowsAtHand(array, plane, {0, array.shape().rows}, buffer).data();
}

/// Calls make(0) to make(count - 1) side by side, and `take` with their results one at a time and in order, so that
/// sums don't depend on the threads.
template <class Make, class Take>
void makeAndTake(Index count, double bytesEach, const VolumeMemory& memory, Progress& progress, Make make, Take take) {
    std::mutex mutex;
    std::condition_variable passed;
    Index turn = 0;
    bool failed = false;
    memory.forEach(count, bytesEach, progress, [&](Index item) {
        try {
            auto made = make(item);
            std::unique_lock lock(mutex);
            passed.wait(lock, [&] { return turn == item || failed; });
            if (failed) return;
            take(made);
            ++turn;
            passed.notify_all();
        } catch (...) {
            const std::scoped_lock lock(mutex);
            failed = true;
            passed.notify_all();
            throw;
        }
    });
}

}  // namespace tomodesk
