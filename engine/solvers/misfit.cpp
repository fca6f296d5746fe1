#include "engine/solvers/misfit.hpp"

#include "engine/core/errors.hpp"

namespace tomodesk {

Bounds boundsOf(const SolverSettings& settings) {
    return {static_cast<float>(settings.minimum.value_or(-INFINITY)),
            static_cast<float>(settings.maximum.value_or(INFINITY))};
}

Array startingVolume(const Problem& problem, Bounds bounds) {
    const Vectors vectors(problem.system->workspace());
    Array volume = problem.start ? vectors.copyOf(problem.start) : vectors.filled(problem.system->volumeShape(), 0);
    if (!std::isfinite(vectors.oneNorm(volume))) throw InputError("the starting volume holds NaN or infinity");
    vectors.clamp(volume, bounds);
    vectors.mask(volume, problem.volumeMask, problem.start);
    return volume;
}

float invertSums(const Vectors& vectors, const Array& sums, const Array& keep, std::optional<float> largest) {
    constexpr float leastShare = 1e-4f;
    if (!largest) largest = static_cast<float>(vectors.infinityNorm(sums));
    vectors.apply(Reciprocal{.least = *largest > 0 ? leastShare * *largest : 1}, {sums});
    vectors.mask(sums, keep);
    return *largest;
}

Array rayWeights(const Problem& problem, const Array& scratch, Progress& progress) {
    const Vectors vectors(problem.system->workspace());
    Array weights = vectors.allocate(problem.system->stackShape());
    vectors.fill(scratch, 1);
    vectors.mask(scratch, problem.volumeMask);
    problem.system->project(scratch, weights, progress);
    invertSums(vectors, weights, problem.projectionMask);
    return weights;
}

Misfit::Misfit(const Problem& problem, Array weights, bool asRatio)
    : system_(problem.system),
      vectors_(system_->workspace()),
      data_(vectors_.adopt(problem.data)),
      weights_(std::move(weights)),
      asRatio_(asRatio) {}

double Misfit::dataNorm(const Array& scratch) const {
    vectors_.fill(scratch, 0);
    const double norm = weigh(scratch);
    if (!std::isfinite(norm)) throw InputError("the projections hold NaN or infinity: mend or mask those pixels");
    return norm;
}

double Misfit::measure(const Array& volume, const Array& residual, Progress& progress) const {
    system_->project(volume, residual, progress);
    return weigh(residual);
}

void Misfit::measureStart(const Array& volume, const Array& residual, Progress& progress) const {
    if (vectors_.infinityNorm(volume) > 0)
        measure(volume, residual, progress);
    else
        dataNorm(residual);
}

double Misfit::weigh(const Array& projected, Index first, Index step) const {
    return std::sqrt(vectors_.apply(Residual{.asRatio = asRatio_}, {projected, data_.everyNthPlane(first, step),
                                                                    weights_.everyNthPlane(first, step)}));
}

}  // namespace tomodesk
