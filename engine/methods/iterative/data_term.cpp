#include "engine/methods/iterative/data_term.hpp"

#include <numbers>

#include "engine/core/noise.hpp"
#include "engine/methods/iterative/region.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// The longest step between views at which some 24 of them still have rays through a voxel, in each turn. A step that
/// passed over more of a turn could land on the same few directions again and again.
Index sparsestViews(const SystemLayout& layout) {
    constexpr double enough = 24;
    const std::vector<View>& views = layout.geometry.views;
    double turns = 0;
    for (std::size_t k = 1; k < views.size(); ++k)
        turns += length(unit(views[k].u) - unit(views[k - 1].u)) / (2 * std::numbers::pi);
    const double inTurn = std::min(viewsPerVoxel(layout.geometry), views.size() / std::max(turns, 1.0));
    const double raysPerView = std::min(layout.grid.voxel.x / DetectorAtAxis(layout.geometry).width, 1.0);
    return static_cast<Index>(inTurn * raysPerView / enough);
}

}  // namespace

Array startingVolume(const Problem& problem, Bounds bounds) {
    const Vectors vectors(problem.system->workspace());
    Array volume = problem.start ? vectors.copyOf(problem.start) : vectors.filled(problem.system->volumeShape(), 0);
    if (!std::isfinite(vectors.oneNorm(volume))) throw InputError("the starting volume holds NaN or infinity");
    vectors.clamp(volume, bounds);
    vectors.mask(volume, problem.volumeMask, problem.start);
    return volume;
}

float invertSums(const Operator& system, const Array& sums, const Array& keep, std::optional<float> largest) {
    const Vectors vectors(system.workspace());
    const float leastShare = system.inLayers() ? 0.1f : 1e-4f;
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
    invertSums(*problem.system, weights, problem.projectionMask);
    return weights;
}

double typicalDiagonal(const Problem& problem, Progress& progress) {
    const Operator& system = *problem.system;
    const Vectors vectors(system.workspace());
    const Index views = system.stackShape().planes;
    const Index step = problem.layout ? sparsestViews(*problem.layout) : 1;
    // A few views give a rough diagonal. Two such from different views err apart, so their product has no bias.
    const bool samples = step > 2;
    const auto diagonalFrom = [&](Index first) {
        Array squares = vectors.allocate(system.volumeShape());
        (samples ? *system.everyNthView(first, step) : system).squaredWeights(squares, progress);
        if (samples) vectors.scale(squares, static_cast<float>(views) / ceilDiv(views - first, step));
        return squares;
    };
    const Array one = within(progress, 0, samples ? 0.5 : 1, [&] { return diagonalFrom(0); });
    const Array other = samples ? within(progress, 0.5, 1, [&] { return diagonalFrom(step / 2); }) : one;
    const double total = vectors.oneNorm(one);
    // Weighing the entries by themselves leaves out the voxels that no ray sees.
    return total > 0 ? vectors.dot(one, other) / total : 0;
}

DataTerm::DataTerm(const Problem& problem, Array weights, bool asRatio)
    : system_(problem.system),
      vectors_(system_->workspace()),
      data_(vectors_.adopt(problem.data)),
      weights_(std::move(weights)),
      asRatio_(asRatio) {}

double DataTerm::noise(Progress& progress) const {
    const auto countAbove = [&](double size) {
        progress.checkpoint();
        return vectors_.apply(CountRough{.threshold = static_cast<float>(size)}, {data_, weights_});
    };
    const double half = countAbove(-1) / 2;
    if (countAbove(0) <= half) return 0;
    // Bisects the median's exponent, to within a percent.
    double low = -100, high = 100;
    while (high - low > 0.02) {
        const double middle = (low + high) / 2;
        (countAbove(std::exp2(middle)) > half ? low : high) = middle;
    }
    return std::exp2((low + high) / 2) / unitSecondDifference;
}

double DataTerm::dataNorm(const Array& scratch) const {
    vectors_.fill(scratch, 0);
    const double norm = weigh(scratch);
    if (!std::isfinite(norm)) throw InputError("the projections hold NaN or infinity: mend or mask those pixels");
    return norm;
}

double DataTerm::measure(const Array& volume, const Array& residual, Progress& progress) const {
    system_->project(volume, residual, progress);
    return weigh(residual);
}

void DataTerm::measureStart(const Array& volume, const Array& residual, Progress& progress) const {
    if (vectors_.infinityNorm(volume) > 0)
        measure(volume, residual, progress);
    else
        dataNorm(residual);
}

double DataTerm::misfit(const Array& volume, const Array& dual, const Array& result, Progress& progress) const {
    system_->project(volume, result, progress);
    return std::sqrt(vectors_.apply(Misfit{}, {result, data_, weights_, dual}));
}

double DataTerm::weigh(const Array& projected, Index first, Index step) const {
    return std::sqrt(vectors_.apply(Residual{.asRatio = asRatio_}, {projected, data_.everyNthPlane(first, step),
                                                                    weights_.everyNthPlane(first, step)}));
}

}  // namespace tomodesk
