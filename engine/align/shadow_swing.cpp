#include "engine/align/shadow_swing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/align/reduced_views.hpp"
#include "engine/core/quantile.hpp"
#include "kernels/shared/dual_basis.hpp"

namespace tomodesk::align {
namespace {

double meanOf(std::span<const float> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

/// Of a sample, from the second differences along the rows.
double noiseOf(const Image& image) {
    constexpr double unitMedian = 1.652;
    std::vector<float> bends{0};
    for (Index row = 0; row < image.rows; ++row)
        for (const float* at = image.row(row) + 1; at + 1 < image.row(row + 1); ++at)
            bends.push_back(std::abs(at[-1] - 2 * at[0] + at[1]));
    return median(bends) / unitMedian;
}

/// How much the sums along one direction change from view to view, apart from the beam's level and from noise.
struct Swing {
    double change = 0, noise = 0;
};

Swing swingOf(const std::vector<Image>& images, bool alongRows) {
    std::vector<Image> profiles;
    for (const Image& image : images) {
        Image profile = alongRows ? binned(image, image.columns, 1) : binned(image, 1, image.rows);
        profile.columns = std::ssize(profile.values);
        profile.rows = 1;
        const auto level = static_cast<float>(meanOf(profile.values));
        for (float& value : profile.values) value -= level;
        profiles.push_back(std::move(profile));
    }
    Swing swing;
    for (std::size_t view = 0; view < profiles.size(); ++view) {
        Image difference = profiles[view];
        std::ranges::transform(difference.values, profiles[(view + profiles.size() / 3) % profiles.size()].values,
                               difference.values.begin(), std::minus());
        swing.change +=
            std::inner_product(difference.values.begin(), difference.values.end(), difference.values.begin(), 0.0) /
            difference.columns;
        swing.noise += std::pow(noiseOf(difference), 2);
    }
    return swing;
}

}  // namespace

std::optional<Estimate> centerOfSwing(const Array& integrals, const CircularScan& scan, Progress& progress) {
    constexpr Index mostViews = 48, fewestViews = 5;
    const std::vector<Index> planes = evenlySpread(integrals.shape().planes, mostViews);
    if (std::ssize(planes) < fewestViews) return {};
    const ReducedViews views = ReducedViews::readWhole(integrals, planes, scan.columns, 1, progress);
    const Index edge = ceilDiv(scan.columns, 50) + 1;
    std::vector<Vec3> terms;
    std::vector<double> centroids;
    for (const Index plane : planes) {
        const Image& image = views.images[terms.size()];
        const std::span<const float> profile = image.values;
        const double left = meanOf(profile.first(edge)), right = meanOf(profile.last(edge)), air = (left + right) / 2;
        const double peak = std::ranges::max(profile) - air;
        if (!(std::abs(left - right) < 0.02 * peak + 4 * noiseOf(image) / std::sqrt(edge)) ||
            std::abs(air) > 0.25 * peak)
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
    const auto misfit = [&](std::size_t k) { return centroids[k] - dot(fit, terms[k]); };
    double scatter = 0, noise = 0;
    for (std::size_t k = 0; k < terms.size(); ++k) {
        scatter += std::pow(misfit(k), 2) / (terms.size() - 3);
        if (k > 0) noise += std::pow(misfit(k) - misfit(k - 1), 2) / (2 * (terms.size() - 1));
    }
    // Errors of the flat and of the geometry don't average out over the views, as noise does.
    const double ofFan =
        scan.beam == Beam::parallel ? 0 : std::pow(0.1 * scan.columns, 2) * scan.pixelWidth / scan.sourceDetector;
    const double steady = std::max(scatter - 0.8 * noise, std::pow(5e-4 * scan.columns + ofFan, 2));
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
    if (signal <= 2 * ofRows.noise + 1e-10 || other > 3 * signal) return AxisLies::upright;
    return signal > 3 * other ? AxisLies::across : AxisLies::eitherWay;
}

bool isFeatureless(const Array& integrals, Progress& progress) {
    const ReducedViews views =
        ReducedViews::readWhole(integrals, evenlySpread(integrals.shape().planes, 4), 64, 16, progress);
    return std::ranges::all_of(views.images, [](const Image& image) {
        const auto [least, most] = std::ranges::minmax(image.values);
        return most - least <= 10 * noiseOf(image) + 1e-6;
    });
}

}  // namespace tomodesk::align
