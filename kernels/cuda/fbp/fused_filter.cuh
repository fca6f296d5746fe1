#pragma once

#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/halves.cuh"

namespace tomodesk::cuda {

/// The tables of a FilterTask, on the card.
struct Weights {
    const FilterView* views;
    const float* columns;
    Index columnStride;
    HalfScale scale;
};

/// Fills the texels of `images`, at `fast`. Returns false, having done nothing, if the rows are too long.
bool filterInOnePass(Device& device, const FilterTask& task, const Weights& weights, Block measured,
                     const FilteredImages& images);

}  // namespace tomodesk::cuda
