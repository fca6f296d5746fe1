#pragma once

#include "kernels/shared/frame_steps.hpp"

namespace tomodesk::cpu {

/// Runs a step, on all threads.
void correct(const FrameStep& step, const FrameOperands& operands);

void retrievePhase(RetrievePhase filter, const FrameOperands& operands);

}  // namespace tomodesk::cpu
