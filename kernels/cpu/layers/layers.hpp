// Cone beam in layers on the CPU. Each function adds to its output, in an order that threads don't change.
#pragma once

#include "kernels/cpu/fbp/fbp.hpp"
#include "kernels/shared/layers.hpp"
#include "kernels/shared/tilting.hpp"

namespace tomodesk::cpu {

/// It may skip voxels outside `field`.
void backprojectFilteredInLayers(const LayeredTask& task, const FilteredStack& stack, const Cylinder& field,
                                 const Block& volume, Progress& progress);

void projectInLayers(const LayeredTask& task, const Block& volume, const Block& stack, Progress& progress);
void backprojectInLayers(const LayeredTask& task, const Block& stack, const Block& volume, Progress& progress);

void tilt(const TiltTask& task, const Block& upright, const Block& tilted, Progress& progress);

}  // namespace tomodesk::cpu
