#pragma once

#include <span>

#include "kernels/base/range.hpp"
#include "kernels/cuda/runtime/device.hpp"
#include "kernels/shared/pointwise.hpp"

namespace tomodesk::cuda {

/// Runs an operation over `planes` of the blocks. Returns its reduction, on the card, or null if it has none.
Buffer<double> apply(const Device& device, const Pointwise& operation, std::span<const Block> blocks, Range planes);

inline Buffer<double> largestMagnitude(const Device& device, Block block) {
    return apply(device, LargestMagnitude{}, {&block, 1}, {0, block.shape.planes});
}

}  // namespace tomodesk::cuda
