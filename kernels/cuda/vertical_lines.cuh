// What both directions of the projector for an upright detector share. The lanes of a warp run along z, over data that
// are stored with z fastest, so each load reads neighbouring floats and all else about a sheet of rays is worked out
// once for the warp.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace tomodesk::cuda::vertical {

constexpr int instructionsPerUpdate = 20;
/// A warp owns `lines` vertical lines of 32 * Depth outputs.
constexpr int warps = 8, lines = 8, threads = 32 * warps;
/// Zeros above and below each stored line. A position that is clamped to the last but one meets only zeros.
constexpr int padding = 3;

/// Vertical lines of `length` values between their padding.
struct Columns {
    float* data;  ///< the first value of the first line
    int length, pitch;
    float span = length + 2 * padding - 3, perSpan = 1 / span;  ///< of the positions that a Walk can take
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
class Walk {
public:
    __device__ Walk(float first, float step, const Columns& columns)
        : span_(columns.span), first_((first + (padding - 1)) * columns.perSpan), step_(step * columns.perSpan) {}

    /// The index at or below position k, or the nearest one, and the position's distance from it.
    template <bool Nearest>
    __device__ int index(int k, float& fraction) const {
        constexpr float wholeNumbers = 0x1p23f;
        const float share = __saturatef(fmaf(k, step_, first_));
        const float whole = Nearest ? fmaf(share, span_, wholeNumbers) : __fmaf_rd(share, span_, wholeNumbers);
        fraction = fmaf(share, span_, wholeNumbers - whole);
        return __float_as_int(whole);
    }
    /// What `index` counts from.
    static constexpr int firstIndex = 0x4b000000 + padding - 1;

private:
    float span_, first_, step_;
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
        float before[8];
#pragma unroll
        for (int n = 0; n < 8; ++n) {
            const int z = 32 * k + 4 * n + threadIdx.x / 64;
            before[n] = z < zCount ? column[z * outputs.zStride] : 0;
        }
#pragma unroll
        for (int n = 0; n < 8; ++n) {
            const int z = 32 * k + 4 * n + threadIdx.x / 64;
            if (z < zCount) column[z * outputs.zStride] = before[n] + turned[z % 32][toWarp * lines + toLine];
        }
    }
}

}  // namespace tomodesk::cuda::vertical
