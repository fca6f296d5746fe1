// The ways to add a view's samples along a line of voxels, from a tile in shared memory.
#pragma once

#include "kernels/cuda/tiling.hpp"
#include "kernels/cuda/wide_texels.cuh"

namespace tomodesk::cuda::tiles {

/// Where a line of voxels falls, in texels: `row` is that of the voxel at z.
struct Line {
    float column, row, rowStep, scale;
};

template <int Quads>
using Sums = float[Quads][4];

struct ExactSampler {
    static constexpr int words = 1;

    template <int Quads>
    __device__ void add(Sums<Quads>& sums, Line line, unsigned tile, const Tiling& tiling) const {
        const float left = floorf(line.column), weight = line.scale * line.scale * tiling.weightGain;
        const float rightWeight = (line.column - left) * weight, leftWeight = weight - rightWeight;
        const unsigned rowBytes = tiling.pitch * 4;
        const unsigned column = tile + static_cast<int>(left) * 4 - __float_as_uint(wholeNumbers) * rowBytes;
        const auto along = [&](unsigned at) {
            return __uint_as_float(loadShared(at)) * leftWeight + __uint_as_float(loadShared(at + 4)) * rightWeight;
        };
#pragma unroll
        for (int k = 0; k < 4 * Quads; ++k) {
            const float row = fmaf(k - 2.f * Quads, line.rowStep, line.row), whole = __fadd_rd(row, wholeNumbers);
            const unsigned at = column + __float_as_uint(whole) * rowBytes;
            const float upper = along(at);
            sums[k / 4][k % 4] += fmaf(row - (whole - wholeNumbers), along(at + rowBytes) - upper, upper);
        }
    }
};

/// Adds samples that are each the sum of two halves.
struct HalfSampler {
    /// With this matrix, the tensor cores add both halves of each of a thread's own four pairs to its float sums.
    unsigned even = onesIf(0), odd = onesIf(1);

    __device__ static unsigned onesIf(unsigned parity) {
        const unsigned lane = threadIdx.x % 32;
        return settled(lane / 4 == lane % 4 * 2 + parity ? bitsOf(__float2half2_rn(1)) : 0);
    }

    /// `sample` takes a row in fixed point, and eleven bits of its fraction f. Read as a half, those are f / 8192.
    template <int FractionBits, int Quads, class Sample>
    __device__ void addSamples(Sums<Quads>& sums, Line line, Sample sample) const {
        constexpr float bias = 1 << (23 - FractionBits);
        const float middle = line.row + (bias + 0x1p-12f);  // so that cutting the fraction rounds it
        const auto rowOf = [&](int k) { return __float_as_uint(fmaf(k - 2.f * Quads, line.rowStep, middle)); };
#pragma unroll
        for (int quad = 0; quad < Quads; ++quad) {
            unsigned terms[4];
#pragma unroll
            for (int pair = 0; pair < 2; ++pair) {
                const unsigned first = rowOf(4 * quad + 2 * pair), second = rowOf(4 * quad + 2 * pair + 1);
                const half2 fractions =
                    halvesOf(__byte_perm(first, second, 0x5410) >> (FractionBits - 11) & 0x07ff07ff);
                terms[pair] = sample(first, __low2half2(fractions));
                terms[pair + 2] = sample(second, __high2half2(fractions));
            }
            multiplyAdd(sums[quad], terms, even, odd);
        }
    }
};

/// Under nine instructions for a bilinear sample. A `Small` tile saves one.
template <bool Small>
struct FastSampler : HalfSampler {
    static constexpr int words = 1;
    /// Adding `bias` to a row makes its low bits a fixed-point number.
    static constexpr int fractionBits = Small ? 16 : 13;
    static constexpr float bias = 1 << (23 - fractionBits);

    static bool suits(const Tiling& tiling) { return tiling.rows <= bias && (!Small || tiling.pitch * 4 < 256); }

    template <int Quads>
    __device__ void add(Sums<Quads>& sums, Line line, unsigned tile, const Tiling& tiling) const {
        // left * wl + right * wr is (left + right * ratio) * wl, which lets wl share a product with the row's weight.
        const float whole = __fadd_rd(line.column, wholeNumbers);
        const float leftShare = fmaxf((whole - (wholeNumbers - 1)) - line.column, 0x1p-10f);
        const half2 ratio = __float2half2_rn((1 - leftShare) * reciprocal(leftShare));
        const float weight = leftShare * line.scale * line.scale * tiling.weightGain;
        // These turn the row's fraction into wl * (1, f - 1/2).
        const half2 slope = __floats2half2_rn(0, 8192 * weight), offset = __floats2half2_rn(weight, -0.5f * weight);
        const unsigned rowBytes = tiling.pitch * 4;
        const unsigned column = tile + (__float_as_uint(whole) - __float_as_uint(wholeNumbers)) * 4 -
                                (__float_as_uint(bias) >> fractionBits) * rowBytes;
        const auto sample = [&](unsigned row, half2 fraction) {
            const unsigned at =
                Small ? __dp2a_lo(row, rowBytes << 8, column) : (row >> fractionBits) * rowBytes + column;
            const half2 texel = __hfma2(halvesOf(loadShared(at + 4)), ratio, halvesOf(loadShared(at)));
            return bitsOf(__hmul2(texel, __hfma2(fraction, slope, offset)));
        };
        addSamples<fractionBits>(sums, line, sample);
    }
};

/// Under seven, from texels of twice the size.
struct WideSampler : HalfSampler {
    static constexpr int words = wideWords;

    template <int Quads>
    __device__ void add(Sums<Quads>& sums, Line line, unsigned tile, const Tiling& tiling) const {
        const float whole = __fadd_rd(line.column, wholeNumbers), right = line.column - (whole - wholeNumbers);
        const float weight = line.scale * line.scale * (tiling.weightGain / WideTexels::gain);
        const half2 weights = __floats2half2_rn(fmaf(-right, weight, weight), right * weight);
        const unsigned rowBytes = tiling.pitch * 4,
                       column = tile + (__float_as_uint(whole) - __float_as_uint(wholeNumbers)) * 8;
        addSamples<16>(sums, line, [&](unsigned row, half2 fraction) {
            const uint2 texel = *static_cast<const uint2*>(__cvta_shared_to_generic(__dp2a_hi(rowBytes, row, column)));
            return bitsOf(__hmul2(__hfma2(halvesOf(texel.y), fraction, halvesOf(texel.x)), weights));
        });
    }
};

}  // namespace tomodesk::cuda::tiles
