// Moves parts of an array through a back end that doesn't hold it, while the back end computes. Each class passes an
// array that the back end does hold straight through.
#pragma once

#include <array>
#include <functional>
#include <future>

#include "engine/backend/backend.hpp"
#include "engine/backend/keys.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

/// Two buffers used in turn, so that one is filled or emptied while the other is worked on.
class StagingBuffers {
public:
    /// No part of `whole` that is staged may exceed `largest` along any axis.
    StagingBuffers(Backend& backend, const Array& whole, Shape largest);

protected:
    Array next(Shape shape);
    /// For when neither is in use. The second is not allocated until it is needed.
    void rewind() { turn_ = 0; }

    Backend& backend_;
    bool held_;

private:
    Shape largest_;
    std::array<Array, 2> buffers_;
    int turn_ = 0;
};

class InputStaging : StagingBuffers {
public:
    using StagingBuffers::StagingBuffers;

    /// The values of `part`, on the back end, until the call after the next.
    Array load(const Array& part);
    /// Says what the next `load` will ask for. A CPU reads it meanwhile; a card needs no hint, as its calls return
    /// before they are done.
    void expect(const Array& part);

private:
    std::future<Array> expected_;
};

class OutputStaging : StagingBuffers {
public:
    using StagingBuffers::StagingBuffers;

    /// Where to compute `part`.
    Array begin(const Array& part);
    /// Starts moving the result of the latest `begin` to its place, and then calls `stored`.
    void end(std::function<void()> stored = {});
    /// Before that: only so many of its first planes are to be moved.
    void keepFirst(Index planes);
    /// Waits for the last move, and throws what it threw.
    void finish();

private:
    Array part_, staged_;
    std::future<void> move_;
};

/// Runs `work` again with smaller pieces for as long as a card runs out of memory and that may help.
template <class Workspace, class Work>
void retrying(const Workspace& workspace, Work work) {
    while (true) {
        try {
            return work();
        } catch (const OutOfDeviceMemory& error) {
            if (!workspace.shrink())
                throw OutOfDeviceMemory(fmt::format(
                    "{}, even for the smallest piece of work. Close other programs that use the GPU, or give {} cpu",
                    error.what(), keys::device));
        }
    }
}

}  // namespace tomodesk
