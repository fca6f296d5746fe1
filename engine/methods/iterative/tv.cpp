// Minimizes |Ax - b|^2 / 2 + weight TV(x). The weight follows the data's scale and noise, times the user's strength.
#include "engine/methods/iterative/noise_model.hpp"
#include "engine/methods/iterative/primal_dual.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<double> tvStrength{Step::reconstruct, {
    .name = "tv-strength", .label = "TV strength", .limits = {0, 1e6}, .fallback = 1.0,
    .help = "Multiplies the weight of total variation, which follows the data's scale and noise. More is flatter."}};
// clang-format on
}  // namespace keys

namespace {

/// The default weight, in standard deviations of the noise in a voxel's gradient.
constexpr double noiseMultiple = 1.5;
/// What voxels can't model, as a share of the data's root mean square; it counts as noise.
constexpr double modelError = 0.01;

/// In one voxel of A'b.
double noiseOfGradient(const Problem& problem, const DataTerm& data, Progress& progress) {
    const Operator& system = *problem.system;
    const Vectors vectors(system.workspace());
    const double norm = data.dataNorm(vectors.allocate(system.stackShape())), pixels = vectors.oneNorm(data.weights());
    if (pixels == 0) return 0;
    const double diagonal =
        typicalDiagonal(problem, progress) * pixels / static_cast<double>(system.share().wholeStack.count());
    return std::sqrt(diagonal) * std::hypot(data.noise(progress), modelError * norm / std::sqrt(pixels));
}

std::unique_ptr<Solver> start(const Problem& problem, const Settings& settings, Progress& progress) {
    const RampMetric metric = within(progress, 0, 0.3, [&] { return rampMetric(problem, progress); });
    const DataTerm data(problem);
    const double noise = within(progress, 0.3, 0.9, [&] { return noiseOfGradient(problem, data, progress); });
    const double weight = settings.get(keys::tvStrength).value_or(1) * noiseMultiple * noise;
    const double level = within(progress, 0.9, 1, [&] { return estimateNoise(problem, progress).typicalLevel; });
    const Bounds bounds = boundsOf(settings);
    return makePrimalDual(problem, data, edgePreservingPrior(problem, weight, 0, bounds),
                          {metric, bounds, noise, level});
}

}  // namespace

Method tvMethod() {
    return {.name = "tv",
            .options = iterativeOptions({keys::min, keys::max, keys::tvStrength}),
            .iterative = {{.iterations = 15,
                           .stopsItself = true,
                           .likesFbpStart = true,
                           .volumes = 5,
                           .stacks = 4,
                           .stencilArrays = 6,
                           .takesNegativeEntries = true,
                           .start = start}}};
}

}  // namespace tomodesk
