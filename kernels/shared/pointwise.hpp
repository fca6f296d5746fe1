// Every operation that back ends run element by element. Each is compiled for every device, so the list stays short.
#pragma once

#include <variant>

#include "kernels/shared/arithmetic.hpp"
#include "kernels/shared/cylinder.hpp"
#include "kernels/shared/primal_dual_steps.hpp"
#include "kernels/shared/solver_steps.hpp"

namespace tomodesk {

using Pointwise = std::variant<Fill, Axpby, Dot, LargestMagnitude, Sum, Rescale, Multiply, ReplaceMasked, Reciprocal,
                               LiftNegatives, AddAndMeasure, Residual, Descend, Extrapolate, WeighRays, Misfit,
                               AddRampFiltered, PriorPrimal, PriorDual, CountRough, Tally, ZeroOutside>;

}  // namespace tomodesk
