// SART and OSEM, and with one subset SIRT and MLEM. For each subset of views, with C = 1 / its column sums of A:
//   SART  x += relaxation C A' R (b - Ax), where R = 1 / the row sums
//   OSEM  x += x C A' (b / Ax - 1)
#pragma once

#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

/// In which order an iteration visits the subsets of views. A random order is seeded, and new in each iteration.
enum class ViewOrder { scattered, sequential, random };

/// Subset k holds the views k, k + count and so on.
struct Subsets {
    Index count = 1;
    ViewOrder order = ViewOrder::scattered;

    /// Those that an iteration visits, in turn.
    std::vector<Index> visits(Index iteration) const;
};

std::unique_ptr<Solver> makeSart(const Problem& problem, Subsets subsets, double relaxation, Bounds bounds,
                                 Progress& progress);
/// The upper bound is above 0.
std::unique_ptr<Solver> makeOsem(const Problem& problem, Subsets subsets, Bounds bounds, Progress& progress);

}  // namespace tomodesk
