// Minimizes |Ax - b|^2 / 2, with each ray weighted by the inverse of its variance, plus an edge-preserving prior.
#include "engine/methods/iterative/noise_model.hpp"
#include "engine/methods/iterative/primal_dual.hpp"
#include "engine/methods/iterative/region.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<double> strength{Step::reconstruct, {
    .name = "strength", .label = "Strength", .limits = {0, 100}, .fallback = 1.0,
    .help = "Less is sharper and noisier, and more is smoother. It multiplies the weight of the prior, which follows "
            "the noise, the views and the voxel size.", .dialStep = 0.01}};
const Key<std::string> prior{Step::reconstruct, {
    .name = "prior", .label = "Prior", .type = OptionType::choice, .choices = {"tv", "huber"}, .fallback = "tv"s,
    .help = "tv, total variation, favors flat materials. huber keeps edges too, and also texture and gradients."}};
const Key<std::filesystem::path> priorVolume{Step::reconstruct, {
    .name = "prior-volume", .label = "Prior volume", .type = OptionType::file, .defaultText = "none",
    .help = "A good volume of the same part on this grid. The prior then penalizes the difference from it.",
    .advanced = true, .content = Content::volume}};
const Key<double> slabSlices{Step::reconstruct, {
    .name = "slab-slices", .label = "Slices in a slab", .limits = whole(1, 1e6), .defaultText = "1 GiB's worth, at least 96",
    .help = "A parallel or fan beam scan is solved slab by slab. Thinner slabs take less memory and more time.",
    .advanced = true}};
// clang-format on
}  // namespace keys

namespace {

/// The default weight, in standard deviations of the noise in a voxel's gradient.
constexpr double noiseMultiple = 1.3;
/// Huber's threshold, in standard deviations of one voxel whose neighbors are known.
constexpr double huberMultiple = 0.3;
/// What voxels can't model, which counts as noise: shares of the data's root mean square, and of each ray's slope.
constexpr double modelError = 0.005, edgeError = 0.1;
/// What the projector's interpolation leaves of the rays' squared lengths.
constexpr double interpolationLoss = 4.0 / 9;

ScanNoise noiseOf(const Problem& problem, Progress& progress) {
    ScanNoise noise = estimateNoise(problem, progress);
    const double floor = std::pow(modelError * noise.rms, 2);
    noise.model.constant += static_cast<float>(floor);
    noise.typicalVariance += floor;
    noise.darkVariance += floor;
    return noise;
}

/// 1 for a dark ray, since rays of much less weight converge slowly.
Array weightsFor(const Problem& problem, const ScanNoise& noise) {
    const Vectors vectors(problem.system->workspace());
    const Shape shape = problem.system->stackShape();
    if (!(noise.typicalVariance > 0)) return vectors.indicator(shape, problem.projectionMask);
    const Array& measured = problem.measured ? problem.measured : problem.data;
    Array weights = vectors.allocate(shape);
    vectors.apply(WeighRays{.noise = noise.model,
                            .typical = static_cast<float>(noise.darkVariance),
                            .ofSlope = static_cast<float>(edgeError),
                            .masked = static_cast<bool>(problem.projectionMask)},
                  {weights, measured, problem.projectionMask ? problem.projectionMask : measured});
    return weights;
}

std::unique_ptr<Solver> start(const Problem& problem, const Settings& settings, Progress& progress) {
    const ScanNoise noise = within(progress, 0, 0.2, [&] { return noiseOf(problem, progress); });
    const double diagonal = within(progress, 0.2, 0.4, [&] {
        return problem.layout ? interpolationLoss * squaredLengthsPerVoxel(problem.layout->geometry, problem.voxel)
                              : typicalDiagonal(problem, progress);
    });
    const RampMetric metric = within(progress, 0.4, 1, [&] { return rampMetric(problem, progress); });
    const double typicalWeight = noise.typicalVariance > 0 ? noise.darkVariance / noise.typicalVariance : 1;
    const double voxelNoise = std::sqrt(noise.typicalVariance * diagonal);
    const double weight = settings.get(keys::strength).value_or(1) * noiseMultiple * typicalWeight * voxelNoise;
    const double threshold = settings.get(keys::prior) == "huber" && diagonal > 0
                                 ? huberMultiple * std::sqrt(noise.typicalVariance / diagonal)
                                 : 0;
    const Bounds bounds = boundsOf(settings);
    return makePrimalDual(problem, DataTerm(problem, weightsFor(problem, noise)),
                          edgePreservingPrior(problem, weight, threshold, bounds),
                          {metric, bounds, voxelNoise, noise.typicalLevel});
}

}  // namespace

Method mbirMethod() {
    return {
        .name = "mbir",
        .options =
            iterativeOptions({keys::strength, keys::prior, keys::min, keys::max, keys::priorVolume, keys::slabSlices}),
        .resolve = [](Settings& job, Index) { job.byDefault(keys::min, 0.0); },
        .iterative = {{.iterations = 12,
                       .stopsItself = true,
                       .likesFbpStart = true,
                       .weighsRays = true,
                       .volumes = 5,
                       .stacks = 4,
                       .moreVolumes = [](const Settings& job, double) { return job.has(keys::priorVolume) ? 1 : 0; },
                       .stencilArrays = 6,
                       .takesNegativeEntries = true,
                       .start = start}}};
}

}  // namespace tomodesk
