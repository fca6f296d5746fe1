#include "engine/align/shadow_swing.hpp"

#include <algorithm>
#include <numeric>

#include "engine/align/reduced_views.hpp"
#include "engine/core/noise.hpp"
#include "kernels/shared/dual_basis.hpp"

namespace tomodesk::align {
namespace {

double meanOf(std::span<const float> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

/// How much the sums along one direction change from view to view, apart from the beam's level and from noise.
struct Swing {
    double change = 0, noise = 0;
    /// It comes all at once, as that of a sample that jumps does.
    bool abrupt = false;
    /// The part of the change that no shift explains.
    double reshaping = 0;
};

/// The least variance of the difference of two profiles, when one of them may shift by up to a quarter.
double changeOfShape(const std::vector<float>& fixed, const std::vector<float>& moved) {
    constexpr Index steps = 8;
    const Index count = std::ssize(fixed), reach = steps * count / 4;
    double least = INFINITY;
    for (Index shift = -reach; shift <= reach; ++shift) {
        double sum = 0, squares = 0;
        for (Index k = 0; k < count; ++k) {
            const double place = std::clamp(k + 1.0 * shift / steps, 0.0, count - 1.0);
            const Index before = std::min(static_cast<Index>(place), count - 2);
            const double difference = fixed[k] - std::lerp(moved[before], moved[before + 1], place - before);
            sum += difference;
            squares += difference * difference;
        }
        least = std::min(least, (squares - sum * sum / count) / count);
    }
    return least;
}

Swing swingOf(const std::vector<Image>& images, bool alongRows) {
    std::vector<std::vector<float>> profiles;
    for (const Image& image : images) {
        profiles.push_back((alongRows ? binned(image, image.columns, 1) : binned(image, 1, image.rows)).values);
        const auto level = static_cast<float>(meanOf(profiles.back()));
        for (float& value : profiles.back()) value -= level;
    }
    const auto between = [&](std::size_t first, std::size_t second) {
        std::vector<float> difference = profiles[first];
        std::ranges::transform(difference, profiles[second], difference.begin(), std::minus());
        return Swing{
            std::inner_product(difference.begin(), difference.end(), difference.begin(), 0.0) / difference.size(),
            std::pow(noiseOf(difference), 2)};
    };
    Swing swing;
    std::vector<double> steps;
    for (std::size_t view = 0; view < profiles.size(); ++view) {
        const std::size_t other = (view + profiles.size() / 3) % profiles.size();
        const Swing far = between(view, other);
        swing.reshaping += changeOfShape(profiles[view], profiles[other]);
        swing.change += far.change;
        swing.noise += far.noise;
        if (view > 0) steps.push_back(between(view - 1, view).change);
    }
    swing.abrupt = std::ranges::max(steps) > 0.75 * std::reduce(steps.begin(), steps.end());
    return swing;
}

}  // namespace

std::optional<Estimate> centerOfSwing(const Array& integrals, const CircularScan& scan, Progress& progress) {
    constexpr Index mostViews = 48, fewestViews = 5;
    const std::vector<Index> planes = evenlySpread(integrals.shape().planes, mostViews);
    if (std::ssize(planes) < fewestViews) return {};
    const ReducedViews views = ReducedViews::readWhole(integrals, planes, scan.columns, 1, progress);
    const Index edge = ceilDiv(scan.columns, 50) + 1;
    // One view tells its noise too roughly for a test that all must pass.
    std::vector<float> all;
    for (const Image& image : views.images) std::ranges::copy(image.values, std::back_inserter(all));
    const double edgeNoise = noiseOf(all) / std::sqrt(edge);
    std::vector<Vec3> terms;
    std::vector<double> centroids;
    for (const Index plane : planes) {
        const Image& image = views.images[terms.size()];
        const std::span<const float> profile = image.values;
        const double left = meanOf(profile.first(edge)), right = meanOf(profile.last(edge)), air = (left + right) / 2;
        const double peak = std::ranges::max(profile) - air;
        if (!(std::abs(left - right) < 0.02 * peak + 5 * edgeNoise && std::abs(air) <= 0.25 * peak + 3 * edgeNoise))
            return {};
        double mass = 0, moment = 0;
        for (Index column = 0; column < image.columns; ++column) {
            mass += profile[column] - air;
            moment += (profile[column] - air) * column;
        }
        centroids.push_back(moment / mass);
        terms.push_back({1, std::cos(scan.angles[plane] * degree), std::sin(scan.angles[plane] * degree)});
    }
    Vec3 normal[3], pull;
    for (std::size_t k = 0; k < terms.size(); ++k) {
        for (int term = 0; term < 3; ++term) normal[term] = normal[term] + terms[k] * terms[k][term];
        pull = pull + terms[k] * centroids[k];
    }
    const auto [first, second, third] = dualBasis(normal[0], normal[1], normal[2]);
    const Vec3 fit{dot(first, pull), dot(second, pull), dot(third, pull)};
    const auto dataTerm = [&](std::size_t k) { return centroids[k] - dot(fit, terms[k]); };
    double scatter = 0, noise = 0;
    for (std::size_t k = 0; k < terms.size(); ++k) {
        scatter += std::pow(dataTerm(k), 2) / (terms.size() - 3);
        if (k > 0) noise += std::pow(dataTerm(k) - dataTerm(k - 1), 2) / (2 * (terms.size() - 1));
    }
    // Errors of the flat and of the geometry don't average out over the views, as noise does.
    const double ofFan =
        scan.beam == Beam::parallel ? 0 : std::pow(0.1 * scan.columns, 2) * scan.pixelWidth / scan.sourceDetector;
    const double steady =
        std::max(scatter - (1 + 1 / std::sqrt(terms.size())) * noise, std::pow(5e-4 * scan.columns + ofFan, 2));
    // Few views may fit well by chance.
    const double uncertainty = std::sqrt(first.x * (steady * terms.size() + noise)) * (1 + 4.0 / (terms.size() - 3));
    if (!(uncertainty <= std::max(1.0, scan.columns / 500.0))) return {};
    return Estimate{fit.x, uncertainty};
}

AxisLies whichWayAxisLies(const Array& integrals, Progress& progress) {
    constexpr Index side = 64, leastSide = 16, mostViews = 9;
    const Shape shape = integrals.shape();
    if (std::min(shape.columns, shape.rows) < leastSide || shape.planes < mostViews) return AxisLies::upright;
    const ReducedViews views =
        ReducedViews::readWhole(integrals, evenlySpread(shape.planes, mostViews), side, side, progress);
    const Swing ofRows = swingOf(views.images, true), ofColumns = swingOf(views.images, false);
    const double signal = ofRows.change - ofRows.noise;
    const double other = std::max(ofColumns.change - ofColumns.noise, 0.0);
    if (signal <= 2 * ofRows.noise + 1e-10 || ofRows.abrupt) return AxisLies::upright;
    // A sample that drifts or shakes moves the sums, but only turning changes their shape.
    if (other > 3 * signal && ofRows.reshaping < ofColumns.reshaping + ofRows.noise) return AxisLies::upright;
    if (ofColumns.reshaping > 3 * (ofRows.reshaping + ofColumns.noise)) return AxisLies::eitherWay;
    return signal > 3 * other ? AxisLies::across : AxisLies::eitherWay;
}

bool isFeatureless(const Array& integrals, Progress& progress) {
    const ReducedViews views =
        ReducedViews::readWhole(integrals, evenlySpread(integrals.shape().planes, 4), 64, 16, progress);
    return std::ranges::all_of(views.images, [](const Image& image) {
        const auto [least, most] = std::ranges::minmax(image.values);
        return most - least <= 10 * noiseOf(image.values) + 1e-6;
    });
}

}  // namespace tomodesk::align
