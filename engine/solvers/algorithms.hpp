// The solvers behind `makeSolver`, which has checked the problem and the settings.
#pragma once

#include <vector>

#include "engine/solvers/solver.hpp"

namespace tomodesk {

std::unique_ptr<Solver> makeSart(const Problem& problem, const SolverSettings& settings, Index subsets,
                                 Progress& progress);
std::unique_ptr<Solver> makeOsem(const Problem& problem, const SolverSettings& settings, Index subsets,
                                 Progress& progress);
std::unique_ptr<Solver> makeChebyshev(const Problem& problem, Progress& progress);
std::unique_ptr<Solver> makeCgls(const Problem& problem, const SolverSettings& settings, Progress& progress);
std::unique_ptr<Solver> makeTv(const Problem& problem, const SolverSettings& settings, Progress& progress);

/// The subsets that an iteration visits, in turn.
std::vector<Index> subsetOrder(ViewOrder order, Index subsets, Index iteration);

/// The standard deviation of white noise in the pixels whose weight isn't 0, little swayed by the sample's edges.
double estimateNoise(const Workspace& workspace, const Array& data, const Array& weights, Progress& progress);

}  // namespace tomodesk
