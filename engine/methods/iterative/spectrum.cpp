#include "engine/methods/iterative/spectrum.hpp"

#include <Eigen/Eigenvalues>
#include <random>

#include "engine/methods/iterative/data_term.hpp"

namespace tomodesk {
namespace {

/// Positive, so that it has much of the leading eigenvector, and with no symmetry that could hide another.
void fillIrregularly(const Vectors& vectors, const Array& volume, Index firstPlane) {
    const Shape shape = volume.shape();
    std::minstd_rand generator;
    generator.discard(firstPlane);
    std::vector<float> values(shape.planeSize() + shape.planes);
    for (float& value : values) value = static_cast<float>(generator()) / static_cast<float>(std::minstd_rand::max());
    for (Index plane = 0; plane < shape.planes; ++plane)
        vectors.copy(Array::borrow(&values[plane], {shape.columns, shape.rows, 1}), volume.planes({plane, plane + 1}));
    vectors.backend().finish();
}

Spectrum spectrumOfTridiagonal(const std::vector<double>& diagonal, const std::vector<double>& beside) {
    if (diagonal.empty()) return {};
    const auto size = std::ssize(diagonal);
    // Eigen's test of convergence expects entries of about 1.
    const Eigen::VectorXd main = Eigen::VectorXd::Map(diagonal.data(), size) / diagonal[0];
    const Eigen::VectorXd side = Eigen::VectorXd::Map(beside.data() + 1, size - 1) / diagonal[0];
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
    solver.computeFromTridiagonal(main, side, Eigen::EigenvaluesOnly);
    return {solver.eigenvalues()[0] * diagonal[0], solver.eigenvalues()[size - 1] * diagonal[0]};
}

}  // namespace

Spectrum estimateSpectrum(const Operator& system, const Array& voxelWeights, const Array& pixelWeights, int steps,
                          Progress& progress) {
    const auto weigh = [&](const Array& stack) {
        Vectors(system.workspace()).multiply(stack, stack, pixelWeights);
        return stack;
    };
    return estimateSpectrum(system, voxelWeights, weigh, steps, progress);
}

Spectrum estimateSpectrum(const Operator& system, const Array& voxelWeights,
                          const std::function<Array(const Array&)>& weigh, int steps, Progress& progress) {
    const Vectors vectors(system.workspace());
    const Shape shape = system.volumeShape();
    const Array stack = vectors.allocate(system.stackShape()), weighted = vectors.allocate(shape);
    Array previous = vectors.filled(shape, 0), current = vectors.allocate(shape), next = vectors.allocate(shape);
    const auto normalProduct = [&](int step, const Array& result) {
        const Progress::Part part(progress, step / (steps + 1.0), (step + 1) / (steps + 1.0));
        within(progress, 0, 0.5, [&] { system.project(weighted, stack, progress); });
        within(progress, 0.5, 1, [&] { system.backproject(weigh(stack), result, progress); });
    };

    // One product rids the start of what no ray sees.
    fillIrregularly(vectors, weighted, system.share().planes.begin);
    vectors.mask(weighted, voxelWeights);
    normalProduct(0, current);
    std::vector<double> diagonal, beside;
    for (int step = 1; step <= steps; ++step) {
        constexpr double exhausted = 1e-3;
        if (voxelWeights)
            vectors.multiply(weighted, current, voxelWeights);
        else
            vectors.copy(current, weighted);
        const double size = std::sqrt(vectors.dot(current, weighted));
        if (!(size > (diagonal.empty() ? 0 : exhausted * diagonal[0]))) break;
        vectors.scale(current, static_cast<float>(1 / size));
        vectors.scale(weighted, static_cast<float>(1 / size));
        normalProduct(step, next);
        beside.push_back(size);
        diagonal.push_back(vectors.dot(weighted, next));
        vectors.axpby(static_cast<float>(-size), previous, 1, next);
        vectors.axpby(1, previous, static_cast<float>(-diagonal.back()), current);
        std::swap(previous, current);
    }
    return spectrumOfTridiagonal(diagonal, beside);
}

}  // namespace tomodesk
