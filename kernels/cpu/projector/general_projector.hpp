#pragma once

#include "kernels/cpu/projector/projector.hpp"

namespace tomodesk::cpu {

/// For any views and any supersampling.
void runGeneralProjector(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress);

}  // namespace tomodesk::cpu
