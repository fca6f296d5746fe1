// Resampling between planes and labels. A slice's voxels share their weights, so both directions use tensor cores.
#pragma once

#include "kernels/cuda/layers/passes.hpp"

namespace tomodesk::cuda {
struct HalfScale;
}

namespace tomodesk::cuda::layered {

/// Adds `planes` of the volume from `sums`, which are [group][slice][p][label] and were multiplied by `scale`.
void addLabelsToVoxels(const Device& device, const Pass& pass, LayeredUse use, const uint4* sums,
                       const HalfScale& scale, Range planes, Block volume);

/// How many words `resampleVoxelsAtLabels` needs for its copy of some planes.
Index wordsToCopy(const Pass& pass, Range planes);

/// Fills `labelled` as the banded product's data, with a group for each chunk of each group of views.
void resampleVoxelsAtLabels(const Device& device, const Pass& pass, Block volume, Range planes, const HalfScale& scale,
                            uint4* copy, uint4* labelled);

}  // namespace tomodesk::cuda::layered
