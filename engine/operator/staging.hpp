// Moves parts of an array through a back end that doesn't hold it, while the back end computes. Each class passes an
// array that the back end does hold straight through.
#pragma once

#include <array>
#include <functional>
#include <future>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// Two buffers used in turn, so that one is filled or emptied while the other is worked on.
class StagingBuffers {
public:
    /// No part of `whole` that is staged may exceed `largest` along any axis.
    StagingBuffers(Backend& backend, const Array& whole, Shape largest);

protected:
    Array next(Shape shape);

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
};

class OutputStaging : StagingBuffers {
public:
    using StagingBuffers::StagingBuffers;

    /// Where to compute `part`.
    Array begin(const Array& part);
    /// Starts moving the result of the latest `begin` to its place, and then calls `stored`.
    void end(std::function<void()> stored = {});
    /// Waits for the last move, and throws what it threw.
    void finish();

private:
    Array part_, staged_;
    std::future<void> move_;
};

}  // namespace tomodesk
