// The projector for flat detectors whose columns lean a little: a tilt, laminography and most free vectors.
#pragma once

#include "kernels/cpu/projector/projector.hpp"

namespace tomodesk::cpu {

bool suitsLeaningProjector(const ProjectorTask& task);

/// Not for `Pass::squared`.
void runLeaningProjector(Pass pass, const ProjectorTask& task, const Block& volume, const Block& stack,
                         Progress& progress);

}  // namespace tomodesk::cpu
