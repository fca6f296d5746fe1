// Whole runs from host to host of a helix, and of scans at three heights apart and joined.
#include <algorithm>
#include <numeric>

#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/fbp/tiers.hpp"
#include "engine/run/runner.hpp"
#include "engine/run/speed_model.hpp"
#include "scene.hpp"

namespace tomodesk::bench {
namespace {

/// The dense balls shade the slices at their ends more than in a circle.
constexpr double mostHelixError = 0.05;

/// They give an overlap something to match.
std::vector<Ball> grainsAt(double height, double step) {
    constexpr int count = 12;
    std::vector<Ball> grains(count);
    for (int k = 0; k < count; ++k)
        grains[k] = {{0.1 * std::cos(step * k), 0.1 * std::sin(step * k), height + 0.02 * (k - count / 2.0)}, 0.04, 1};
    return grains;
}

/// Of the mean over a small cube, in which the streaks of few views cancel. A ball of attenuation 1 must lie there.
double errorInMiddle(const Array& volume) {
    const Index size = volume.shape().columns;
    const Range middle = Range{size / 2, size / 2}.grown(std::max<Index>(size / 16, 1));
    double sum = 0;
    for (Index plane = middle.begin; plane < middle.end; ++plane)
        for (Index row = middle.begin; row < middle.end; ++row) {
            const float* values = volume.block().row(plane, row);
            sum = std::accumulate(values + middle.begin, values + middle.end, sum);
        }
    return std::abs(sum * size / std::pow(middle.size(), 3) - 1);
}

double secondsFor(const Job& job, const Array& volume, Runner& runner) {
    std::fill_n(volume.block().data, volume.shape().count(), NAN);
    runner.backend(job);
    Progress progress;
    const Stopwatch watch;
    runner.reconstruct(job, progress, {volume});
    return watch.seconds();
}

/// A `pitch` of 0.6 detector heights takes about as many updates as a circle, which has none.
Measurement turns(const Settings& settings, double pitch) {
    const Index size = settings.size;
    Scene scene(settings, {size, size, pitch > 0 ? 3 * size : size});
    Job& job = scene.job;
    job.set(keys::tilt, 0.0).set(keys::angles, Numbers{0, 360.0 / size}).set(keys::helicalPitch, pitch * size);
    job.set(keys::size, Numbers(3, size)).setFrames(scene.integrals);
    const Geometry geometry = resolveJob(job, Command::reconstruct, scene.integrals.shape(), {}).geometry;
    scene.retake(geometry);
    Progress unheard;
    const auto tiers = planFbp(geometry, {}, unheard).tiers;
    double count = tiers ? 0 : updates(scene.grid.size, size);
    for (Index tier = 0; tiers && tier < tiers->count(); ++tier)
        count += updates(scene.grid.slab(tiers->indicesOf(tier, scene.grid)).size, tiers->list[tier].views.size());
    const Array volume = Array::allocate(scene.grid.size);
    Runner runner;
    return {secondsFor(job, volume, runner), errorInMiddle(volume), pitch > 0 ? mostHelixError : mostFdkError, count};
}

/// Each overlaps the next by a quarter, and has its center found. The error of the joined ones is that of their
/// heights, in slices.
Measurement threeScans(const Settings& settings, bool joined) {
    const Index size = settings.size;
    const Scene scene(settings, {size, size, size});
    constexpr std::array heights{0.0, 0.7503, -0.7496};
    std::vector<Ball> balls = grainsAt(0.375, 2.4);
    std::ranges::copy(grainsAt(-0.375, -1.7), std::back_inserter(balls));
    for (const double height : heights) balls.push_back({{0.02, 0.15 * height, height}, 0.3, 1});
    Job job = Job(scene.job).unset(keys::center);
    for (const double height : heights) {
        const Array integrals = job.inputs.empty() ? scene.integrals : Array::allocate(scene.integrals.shape());
        std::fill_n(integrals.block().data, integrals.shape().count(), 0.f);
        addBalls(scene.geometry.moved({0, 0, height * size}), balls, integrals);
        job.inputs.push_back({.frames = integrals});
    }
    Measurement made{0, 0, joined ? 0.5 : mostFdkError};
    if (!joined) {
        const Array volume = Array::allocate(scene.grid.size);
        for (const ScanInput& input : job.inputs) {
            Runner runner;
            made.seconds += secondsFor(Job(job).setFrames(input.frames), volume, runner);
            made.error = std::max(made.error, errorInMiddle(volume));
        }
        return made;
    }
    const Shape whole{size, size, 5 * size / 2};
    Runner runner;
    made.seconds = secondsFor(job.set(keys::size, Numbers{1.0 * size, 1.0 * size, 1.0 * whole.planes}),
                              Array::allocate(whole), runner);
    const Numbers found = *runner.opener.open(job).resolved.get(keys::heights);
    for (std::size_t k = 0; k < heights.size(); ++k)
        made.error = std::max(made.error, std::abs(found[k] - heights[k] * size));
    return made;
}

}  // namespace

std::vector<Workload> seriesWorkloads(const Settings& settings) {
    return {{"series: a circle", [=] { return turns(settings, 0); }},
            {"series: a helix", [=] { return turns(settings, 0.6); }},
            {"series: three scans apart", [=] { return threeScans(settings, false); }},
            {"series: three scans joined", [=] { return threeScans(settings, true); }}};
}

}  // namespace tomodesk::bench
