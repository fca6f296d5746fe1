// Lines of floats in scratch memory, as the vector kernels read and write them.
#pragma once

#include "kernels/base/array.hpp"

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

/// A part of a volume.
struct Box {
    Range columns, rows, planes;
};

/// The boxes of at most side x side x depth voxels that cover `planes` of a volume, with x fastest.
std::vector<Box> boxesOf(Shape volume, Range planes, Index side, Index depth);

/// The voxels of a box with z fastest.
struct Lines {
    float* data;
    Index pitch, rowPitch;

    float* at(Index x, Index y) const { return data + x * pitch + y * rowPitch; }
};

void copyToLines(const Block& volume, const Box& box, const Lines& lines);
void addFromLines(const Lines& lines, const Box& box, const Block& volume);

}  // namespace tomodesk::cpu
