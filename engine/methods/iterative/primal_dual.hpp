#pragma once

#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/iterative/prior.hpp"
#include "engine/methods/iterative/ramp_metric.hpp"

namespace tomodesk {

struct PrimalDualSettings {
    RampMetric metric;
    /// Of the start.
    Bounds bounds;
    /// The standard deviation of the noise in one voxel of A'b, below which a change of the volume is of no interest.
    double noise = 0;
    /// The line integral of a typical ray through the sample, if it is known.
    double typicalLevel = 0;
};

/// Minimizes the data term, whose typical weight is 1, plus the prior, by Chambolle and Pock's method in a RampMetric.
/// It shortens a step that proves too long, and throws if none is short enough.
std::unique_ptr<Solver> makePrimalDual(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior,
                                       const PrimalDualSettings& settings);

}  // namespace tomodesk
