// What both directions of the projector for an upright detector share. The lanes of a warp run along z, over data that
// are stored with z fastest, so each load reads neighbouring floats and all else about a sheet of rays is worked out
// once for the warp.
#pragma once

#include "kernels/base/range.hpp"
#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda::vertical {

constexpr int instructionsPerUpdate = 20;
/// A warp owns `lines` vertical lines of 32 * Depth outputs.
constexpr int warps = 8, lines = 8, threads = 32 * warps;
/// Zeros above and below each stored line. A position that is clamped to the last but one meets only zeros.
constexpr int padding = 3;

/// Deep warps share their set-up over more outputs, but waste lanes on a short line.
inline int depthFor(Index length) {
    return roundUp(length, 256) <= 1.3 * roundUp(length, 128) ? 8 : 4;
}

/// Vertical lines of `length` values between their padding.
struct Columns {
    float* data;  ///< the first value of the first line
    int length, pitch;
    float span = length + 2 * padding - 3, perSpan = 1 / span;  ///< of the positions that a Walk can take

    /// A position as a share of the span.
    __device__ float shareAt(float position) const { return (position + (padding - 1)) * perSpan; }
};

struct ColumnBuffer {
    ColumnBuffer(const Device& device, Index count, Index length)
        : memory(device.zeros<float>(count * pitchFor(length))),
          columns{memory.get() + padding, static_cast<int>(length), static_cast<int>(pitchFor(length))} {}

    static Index pitchFor(Index length) { return length + 2 * padding; }

    Buffer<float> memory;
    Columns columns;
};

/// Evenly spaced positions on a line, clamped into its padding at no cost: saturation is free with a multiply-add.
struct Walk {
    float span, first, step;  ///< the last two as shares of the first

    /// The index at or below position k, or the nearest one. `fraction` is the position's distance from it or, if
    /// `FromMiddle`, from half a step above it.
    template <bool Nearest, bool FromMiddle = false>
    __device__ int index(int k, float& fraction) const {
        const float share = __saturatef(fmaf(k, step, first));
        const float whole = Nearest ? fmaf(share, span, wholeNumbers) : __fmaf_rd(share, span, wholeNumbers);
        fraction = fmaf(share, span, (wholeNumbers - (FromMiddle ? 0.5f : 0)) - whole);
        return __float_as_int(whole);
    }
    /// What `index` counts from.
    static constexpr int firstIndex = 0x4b000000 + padding - 1;
};

/// The block's outputs, which lie in an array at line * lineStride + warp * warpStride + z * zStride.
struct Outputs {
    float* first;
    Index lineStride, warpStride, zStride;
    int lineCount, warpCount, zCount;
};

/// Goes through shared memory, so that neighbouring threads write neighbouring floats.
template <int Depth>
__device__ void addToOutputs(const float (&sums)[lines][Depth], const Outputs& outputs) {
    __shared__ float turned[32][warps * lines + 1];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, place = threadIdx.x % 64;
    const bool linesAreDense = outputs.lineStride == 1;
    const int toLine = linesAreDense ? place % 8 : place / 8, toWarp = linesAreDense ? place / 8 : place % 8;
    float* column = outputs.first + toLine * outputs.lineStride + toWarp * outputs.warpStride;
    const int zCount = toLine < outputs.lineCount && toWarp < outputs.warpCount ? outputs.zCount : 0;
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
        __syncthreads();
#pragma unroll
        for (int line = 0; line < lines; ++line) turned[lane][warp * lines + line] = sums[line][k];
        __syncthreads();
#pragma unroll
        for (int n = 0; n < 8; ++n) {
            const int z = 32 * k + 4 * n + threadIdx.x / 64;
            if (z < zCount) store(column + z * outputs.zStride, turned[z % 32][toWarp * lines + toLine], Write::add);
        }
    }
}

}  // namespace tomodesk::cuda::vertical
