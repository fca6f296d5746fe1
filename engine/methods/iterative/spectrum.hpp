#pragma once

#include <functional>

#include "engine/operator/operator.hpp"

namespace tomodesk {

/// Both lie within the true range, and `largest` is close to its end.
struct Spectrum {
    double smallest = 0, largest = 0;
};

/// The range of the eigenvalues above 0 of C A' W A, where the diagonal C and W hold `voxelWeights` and `pixelWeights`.
/// Lanczos' method from a fixed, irregular start; it costs steps + 1 projections and back-projections.
Spectrum estimateSpectrum(const Operator& system, const Array& voxelWeights, const Array& pixelWeights, int steps,
                          Progress& progress);
/// The same for any symmetric, positive W: `weigh` returns its product with a stack, which it may overwrite.
/// `voxelWeights` may be empty.
Spectrum estimateSpectrum(const Operator& system, const Array& voxelWeights,
                          const std::function<Array(const Array&)>& weigh, int steps, Progress& progress);

}  // namespace tomodesk
