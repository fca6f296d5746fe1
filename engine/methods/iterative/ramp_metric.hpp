// The preconditioner of the primal-dual method. A ramp filter makes A'A nearly the identity, so that coarse and fine
// detail converge alike. It changes the steps, and not the minimum.
#pragma once

#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

struct RampMetric {
    /// F, for weights that are about 1 in typical rays.
    AddRampFiltered filter;
    /// Of A'FA, from below. No weights raise it.
    double largestEigenvalue = 0;
};

/// For a projector, it costs a small part of one pass.
RampMetric rampMetric(const Problem& problem, Progress& progress);

}  // namespace tomodesk
