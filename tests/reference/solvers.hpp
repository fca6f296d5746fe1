// What the iterative algorithms should arrive at.
#pragma once

#include "tests/reference/projector.hpp"

namespace tomodesk::reference {

/// The masks hold 0 or 1.
struct SmallProblem {
    Matrix matrix;
    Shape volume, stack;
    Values data, start, volumeMask, projectionMask;
    double low = -INFINITY, high = INFINITY;

    /// b - Ax, or 0 for a masked pixel.
    Values residual(const Values& x) const;
    /// Within the bounds, or the start for a masked voxel.
    Values feasible(Values x) const;
    /// SIRT's: 1 / the sums of the rows over the free voxels, and of the columns over the pixels that `counts`.
    Values rowWeights() const;
    Values columnWeights(const Values& counts) const;
};

/// Each visits the subsets of views in sequence.
Values sart(const SmallProblem& problem, int subsets, double relaxation, int iterations);
Values osem(const SmallProblem& problem, int subsets, int iterations);

/// Minimises the sum of weights (Ax - b)^2, plus damping^2 |x - start|^2, by a dense factorisation. It has no bounds.
Values leastSquares(const SmallProblem& problem, const Values& weights, double damping);

/// The sum of `weight` Huber(|D (x - volume)|), for differences D times `scale`. A threshold of 0 is total variation.
struct EdgePrior {
    double weight = 0, threshold = 0;
    Vec3 scale;
    Values volume;
};

/// Minimises the sum of weights (Ax - b)^2 / 2, plus the prior, by the primal-dual method of Condat and Vu.
Values edgePreservingMinimum(const SmallProblem& problem, const Values& weights, const EdgePrior& prior);

/// Of C A' W A, for diagonal C and W.
double largestEigenvalue(const Matrix& matrix, const Values& voxelWeights, const Values& pixelWeights);

}  // namespace tomodesk::reference
