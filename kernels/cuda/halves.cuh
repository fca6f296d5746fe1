#pragma once

#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda {

__device__ inline unsigned bitsOf(half2 pair) {
    return reinterpret_cast<const unsigned&>(pair);
}

__device__ inline half2 halvesOf(unsigned bits) {
    return reinterpret_cast<const half2&>(bits);
}

/// Brings a block into the range of half floats. Its largest magnitude stays on the card, so nothing waits for it.
struct HalfScale {
    const double* largest = nullptr;  ///< null for float32 data, which isn't scaled
    float target = 1;                 ///< what the largest magnitude becomes

    __device__ float gain() const { return largest ? static_cast<float>(target / fmax(*largest, 1e-25)) : 1; }
};

}  // namespace tomodesk::cuda
