#pragma once

#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/iterative/prior.hpp"

namespace tomodesk {

/// Minimizes the data term plus the prior by accelerated proximal gradient steps, from a start within `bounds`.
std::unique_ptr<Solver> makeFista(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior, Bounds bounds,
                                  Progress& progress);

}  // namespace tomodesk
