// The projector and its transpose on the CPU. All add to their output, whatever the number of threads in one order.
#pragma once

#include "engine/core/progress.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk::cpu {

void project(const ProjectorTask& task, const Block& volume, const Block& stack, Progress& progress);
void backproject(const ProjectorTask& task, const Block& stack, const Block& volume, Progress& progress);
void squaredWeights(const ProjectorTask& task, const Block& volume, Progress& progress);

}  // namespace tomodesk::cpu
