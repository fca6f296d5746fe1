#pragma once

#include "kernels/base/block.hpp"
#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

/// Whether a few pixels are so far above the sample's that half floats scaled for them would lose its filtered values.
/// `largest` is the views' largest magnitude, on the card. It waits for the work queued so far.
bool outliersSpoilHalves(Device& device, Block views, const double* largest);

}  // namespace tomodesk::cuda
