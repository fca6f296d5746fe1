#pragma once

#include <span>

#include "kernels/base/range.hpp"
#include "kernels/shared/pointwise.hpp"

namespace tomodesk::cpu {

/// Runs `operation` over `planes` of the blocks. The reduction does not depend on the number of threads.
double apply(const Pointwise& operation, std::span<const Block> blocks, Range planes);

}  // namespace tomodesk::cpu
