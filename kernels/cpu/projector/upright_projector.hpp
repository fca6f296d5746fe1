#pragma once

#include "kernels/cpu/projector/projector.hpp"

namespace tomodesk::cpu {

/// For a task whose `methodFor` is not the general one.
void runUprightProjector(Pass pass, Method method, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress);

}  // namespace tomodesk::cpu
