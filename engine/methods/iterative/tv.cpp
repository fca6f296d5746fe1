// Minimizes |Ax - b|^2 / 2 + weight TV(x). The weight follows the data's scale and noise, times the user's strength.
#include "engine/methods/iterative/fista.hpp"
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

double usualWeight(const Operator& system, const DataTerm& data, Progress& progress) {
    const Vectors vectors(system.workspace());
    const double norm = data.dataNorm(vectors.allocate(system.stackShape())), pixels = vectors.oneNorm(data.weights());
    const Array squares = vectors.allocate(system.volumeShape());
    system.squaredWeights(squares, progress);
    const double total = vectors.oneNorm(squares);
    if (pixels == 0 || total == 0) return 0;
    // Weighing the diagonal of A'A by itself leaves out the voxels that no ray sees.
    const double diagonal =
        vectors.dot(squares, squares) / total * pixels / static_cast<double>(system.share().wholeStack.count());
    return noiseMultiple * std::sqrt(diagonal) *
           std::hypot(data.noise(progress), modelError * norm / std::sqrt(pixels));
}

std::unique_ptr<Solver> start(const Problem& problem, const Settings& settings, Progress& progress) {
    const DataTerm data(problem);
    const double weight = settings.get(keys::tvStrength).value_or(1) *
                          within(progress, 0, 0.1, [&] { return usualWeight(*problem.system, data, progress); });
    const Bounds bounds = boundsOf(settings);
    const Progress::Part rest(progress, 0.1, 1);
    return makeFista(problem, data, totalVariation(problem, weight, bounds), bounds, progress);
}

}  // namespace

Method tvMethod() {
    return {.name = "tv",
            .options = iterativeOptions({keys::min, keys::max, keys::tvStrength}),
            .iterative = {{.iterations = 60,
                           .volumes = 7,
                           .stacks = 4,
                           .stencilArrays = 6,
                           .takesNegativeEntries = true,
                           .start = start}}};
}

}  // namespace tomodesk
