// Lines of floats in scratch memory, as the vector kernels read and write them.
#pragma once

#include "engine/core/array.hpp"

namespace tomodesk::cpu {

/// Floats in the widest vector of any processor.
constexpr int widestVector = 16;

/// The instructions that the kernels use on this processor, such as "AVX2".
const char* vectorInstructions();

/// Aligned floats with zeros on both sides, since a vector at the end of a line reaches past it.
class Scratch {
public:
    static constexpr Index margin = 4 * widestVector;

    Scratch() = default;
    /// With undefined values.
    explicit Scratch(Index count);
    static Scratch zeros(Index count);

    float* data() const { return data_; }
    Index size() const { return count_; }

private:
    Array array_;
    float* data_ = nullptr;
    Index count_ = 0;
};

/// A distance between lines of `length` floats that leaves a vector of room after each. It is an odd number of cache
/// lines, which spreads the lines over the cache's sets.
inline Index paddedPitch(Index length) {
    return ((ceilDiv(length, widestVector) + 1) | 1) * widestVector;
}

/// to[j * toPitch + i] = from[i * fromPitch + j] for `lines` values of i and `length` values of j.
void transpose(const float* from, Index fromPitch, Index lines, Index length, float* to, Index toPitch, Write write);

}  // namespace tomodesk::cpu
