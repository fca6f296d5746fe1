#pragma once

#include "kernels/base/block.hpp"
#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda {

/// Well inside the range of half floats.
constexpr float largestHalf = 16384;

__device__ inline unsigned bitsOf(half2 pair) {
    return reinterpret_cast<const unsigned&>(pair);
}

__device__ inline half2 halvesOf(unsigned bits) {
    return reinterpret_cast<const half2&>(bits);
}

/// For the only writer of these eight halves.
__device__ inline void storeHalves(uint4* place, const unsigned (&pairs)[4], Write write) {
    uint4 word{pairs[0], pairs[1], pairs[2], pairs[3]};
    if (write == Write::add) {
        const auto sum = [](unsigned a, unsigned b) { return bitsOf(halvesOf(a) + halvesOf(b)); };
        const uint4 old = *place;
        word = {sum(word.x, old.x), sum(word.y, old.y), sum(word.z, old.z), sum(word.w, old.w)};
    }
    *place = word;
}

/// Two neighbouring values, as the halves that interpolate between them in the fewest steps.
__device__ inline unsigned meanAndDifference(float first, float second) {
    return bitsOf(__floats2half2_rn(0.5f * (first + second), second - first));
}

/// Brings a block into the range of half floats. Its largest magnitude stays on the card, so nothing waits for it.
struct HalfScale {
    const double* largest = nullptr;  ///< null for float32 data, which isn't scaled
    float target = 1;                 ///< what the largest magnitude becomes

    __device__ float gain() const { return largest ? target / fmaxf(static_cast<float>(*largest), 1e-25f) : 1; }
};

}  // namespace tomodesk::cuda
