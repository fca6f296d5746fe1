// Cone beam in layers on the GPU. Every function adds to its output.
#pragma once

#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/shared/layers.hpp"
#include "kernels/shared/tilting.hpp"

namespace tomodesk::cuda {

/// Voxels outside `field` may be left undefined.
void backprojectFilteredInLayers(Device& device, const LayeredTask& task, const FilteredImages& images,
                                 const Cylinder& field, Block volume, Progress& progress);

void projectInLayers(Device& device, const LayeredTask& task, Block volume, Block stack, Progress& progress);
void backprojectInLayers(Device& device, const LayeredTask& task, Block stack, Block volume, Progress& progress);

void tilt(Device& device, const TiltTask& task, Block upright, Block tilted, Progress& progress);

}  // namespace tomodesk::cuda
