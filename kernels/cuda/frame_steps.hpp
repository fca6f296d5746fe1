#pragma once

#include "kernels/cuda/runtime/fft.hpp"
#include "kernels/shared/frame_steps.hpp"

namespace tomodesk::cuda {

/// Queues a step. All that the operands point to is on the card.
void correct(const Device& device, RowTransforms& transforms, const FrameStep& step, const FrameOperands& operands);

}  // namespace tomodesk::cuda
