#include "tests/reference/solvers.hpp"

#include <algorithm>
#include <array>

namespace tomodesk::reference {
namespace {

Values reciprocals(Values sums) {
    const double least = 1e-4 * std::ranges::max(sums);
    for (double& sum : sums) sum = 1 / std::max(sum, least);
    return sums;
}

Values pixelsOfSubset(const SmallProblem& problem, int subset, int subsets) {
    Values counts = problem.projectionMask;
    for (Index pixel = 0; pixel < std::ssize(counts); ++pixel)
        if (pixel / problem.stack.planeSize() % subsets != subset) counts[pixel] = 0;
    return counts;
}

/// Gauss-Jordan elimination, which a positive definite matrix survives without pivoting.
Values solved(std::vector<Values> matrix, Values right) {
    for (std::size_t k = 0; k < right.size(); ++k)
        for (std::size_t row = 0; row < right.size(); ++row) {
            if (row == k) continue;
            const double factor = matrix[row][k] / matrix[k][k];
            matrix[row] = combined(1, matrix[row], -factor, matrix[k]);
            right[row] -= factor * right[k];
        }
    for (std::size_t k = 0; k < right.size(); ++k) right[k] /= matrix[k][k];
    return right;
}

/// Row 3 k + a is the forward difference at voxel k along axis a.
Matrix differences(Shape shape, Vec3 scale) {
    const std::array<Index, 3> sizes{shape.columns, shape.rows, shape.planes},
        strides{1, shape.columns, shape.planeSize()};
    Matrix matrix{shape.count(), {}};
    for (Index voxel = 0; voxel < shape.count(); ++voxel)
        for (int a = 0; a < 3; ++a) {
            auto& row = matrix.rows.emplace_back();
            if (voxel / strides[a] % sizes[a] + 1 < sizes[a])
                row = {{voxel, -scale[a]}, {voxel + strides[a], scale[a]}};
        }
    return matrix;
}

}  // namespace

Values SmallProblem::residual(const Values& x) const {
    return product(combined(1, data, -1, matrix.times(x)), projectionMask);
}

Values SmallProblem::feasible(Values x) const {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = volumeMask[k] != 0 ? std::clamp(x[k], low, high) : start[k];
    return x;
}

Values SmallProblem::rowWeights() const {
    return product(reciprocals(matrix.times(volumeMask)), projectionMask);
}

Values SmallProblem::columnWeights(const Values& counts) const {
    return product(reciprocals(matrix.transposeTimes(counts)), volumeMask);
}

Values sart(const SmallProblem& problem, int subsets, double relaxation, int iterations) {
    Values x = problem.feasible(problem.start);
    for (int visit = 0; visit < iterations * subsets; ++visit) {
        const Values counts = pixelsOfSubset(problem, visit % subsets, subsets);
        const Values back =
            problem.matrix.transposeTimes(product(product(problem.residual(x), problem.rowWeights()), counts));
        x = problem.feasible(combined(1, x, relaxation, product(back, problem.columnWeights(counts))));
    }
    return x;
}

Values osem(const SmallProblem& problem, int subsets, int iterations) {
    Values x = problem.feasible(problem.start);
    for (int visit = 0; visit < iterations * subsets; ++visit) {
        const Values counts = pixelsOfSubset(problem, visit % subsets, subsets);
        Values ratios = problem.matrix.times(x);
        for (std::size_t k = 0; k < ratios.size(); ++k)
            ratios[k] = ratios[k] > 0 ? counts[k] * std::max(problem.data[k], 0.0) / ratios[k] : 0;
        const Values back = problem.matrix.transposeTimes(ratios), sums = problem.matrix.transposeTimes(counts);
        for (std::size_t k = 0; k < x.size(); ++k)
            if (sums[k] > 0) x[k] *= back[k] / sums[k];
        x = problem.feasible(x);
    }
    return x;
}

Values leastSquares(const SmallProblem& problem, const Values& weights, double damping) {
    const Values& free = problem.volumeMask;
    std::vector<Values> normal(free.size(), Values(free.size()));
    for (std::size_t row = 0; row < weights.size(); ++row)
        for (const auto [i, a] : problem.matrix.rows[row])
            for (const auto [j, b] : problem.matrix.rows[row]) normal[i][j] += free[i] * free[j] * weights[row] * a * b;
    for (std::size_t k = 0; k < free.size(); ++k) normal[k][k] += free[k] != 0 ? damping * damping : 1;
    const Values right =
        product(problem.matrix.transposeTimes(product(problem.residual(problem.start), weights)), free);
    return combined(1, problem.start, 1, solved(normal, right));
}

Values edgePreservingMinimum(const SmallProblem& problem, const Values& weights, const EdgePrior& prior) {
    const auto& [weight, threshold, scale, volume] = prior;
    const Matrix gradient = differences(problem.volume, scale);
    const double lipschitz = largestEigenvalue(problem.matrix, problem.volumeMask, weights);
    const double step = 1 / lipschitz, dualStep = 0.45 * lipschitz / (4 * dot(scale, scale));
    Values x = problem.feasible(problem.start), dual(gradient.rows.size());
    for (int iteration = 0; iteration < 5000; ++iteration) {
        const Values slope = combined(-1, problem.matrix.transposeTimes(product(problem.residual(x), weights)), 1,
                                      gradient.transposeTimes(dual));
        const Values next = problem.feasible(combined(1, x, -step, slope));
        const double shrink = 1 / (1 + dualStep * threshold / weight);
        dual = combined(shrink, dual, shrink * dualStep,
                        gradient.times(combined(1, combined(2, next, -1, x), -1, volume)));
        for (std::size_t k = 0; k < dual.size(); k += 3) {
            const double excess = std::max(1.0, std::hypot(dual[k], dual[k + 1], dual[k + 2]) / weight);
            for (int a = 0; a < 3; ++a) dual[k + a] /= excess;
        }
        x = next;
    }
    return x;
}

double largestEigenvalue(const Matrix& matrix, const Values& voxelWeights, const Values& pixelWeights) {
    Values x = voxelWeights;
    for (int iteration = 0; iteration < 300; ++iteration)
        x = product(matrix.transposeTimes(product(matrix.times(combined(1 / norm(x), x, 0, x)), pixelWeights)),
                    voxelWeights);
    return norm(x);
}

}  // namespace tomodesk::reference
