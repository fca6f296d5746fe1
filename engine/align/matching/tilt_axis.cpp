#include "engine/align/matching/tilt_axis.hpp"

#include <algorithm>
#include <numeric>

#include "engine/align/golden_section.hpp"
#include "engine/align/matching/band_pass.hpp"
#include "engine/align/matching/least_squares.hpp"
#include "engine/core/in_order.hpp"
#include "engine/geometry/field.hpp"

namespace tomodesk::align {
namespace {

/// In mm: the strip about the axis that is summed, at angle 0, and the heights at which it is.
struct Strip {
    double halfWidth = 0;
    bool foreshortens = false;
    Spacing heights;
};

Vector sumsAcross(const Image& image, const Geometry& geometry, const View& view, const Strip& strip, double turn) {
    const Vec3 source = unit(view.source), level{-source.y, source.x, 0}, z{0, 0, 1};
    const Vec3 up = z * std::cos(turn) + level * std::sin(turn), across = level * std::cos(turn) - z * std::sin(turn);
    const double halfWidth = strip.halfWidth * (strip.foreshortens ? std::abs(source.y) : 1);
    const double rise = dot(view.u, up) / strip.heights.step, advance = dot(view.u, across);
    Vector sums(strip.heights.count + 1);
    for (Index row = 0; row < image.rows; ++row) {
        const Vec3 first = geometry.pixelPosition(view, 0, row);
        const double height = strip.heights.sampleAt(dot(first, up)), side = dot(first, across);
        for (Index column = 0; column < image.columns; ++column) {
            const double place = height + column * rise;
            const double share = std::min((halfWidth - std::abs(side + column * advance)) / std::abs(advance), 1.0);
            if (share <= 0 || place < 0 || place >= strip.heights.count) continue;
            const auto below = static_cast<Index>(place);
            sums[below] += share * (below + 1 - place) * image.row(row)[column];
            sums[below + 1] += share * (place - below) * image.row(row)[column];
        }
    }
    // Else the interpolation would smooth the noise at every turn but 0.
    Vector smooth;
    for (std::size_t k = 3; k + 3 < sums.size(); ++k)
        smooth.push_back(6 * sums[k] + 4 * (sums[k - 1] + sums[k + 1]) + sums[k - 2] + sums[k + 2]);
    return smooth;
}

/// The share of the profiles that their mean doesn't explain, with a gain and a small shift for each.
double disagreement(const std::vector<Vector>& profiles) {
    Vector mean(profiles.front().size()), slope(mean.size());
    for (const Vector& profile : profiles) addScaled(mean, 1, profile);
    for (std::size_t k = 1; k + 1 < mean.size(); ++k) slope[k] = mean[k + 1] - mean[k - 1];
    const std::array terms{mean, slope};
    const auto energyOf = [](const Vector& values) {
        return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    };
    double left = 0, energy = 0;
    for (Vector profile : profiles) {
        energy += energyOf(profile);
        const Vector factors = bestFactors(terms, profile);
        for (std::size_t k = 0; k < terms.size(); ++k) addScaled(profile, -factors[k], terms[k]);
        left += energyOf(profile);
    }
    return energy > 0 ? left / energy : 1;
}

}  // namespace

CommonTurn findCommonTurn(const ReducedScan& scan, const Geometry& geometry, bool film, double reach,
                          Progress& progress) {
    constexpr double usedShare = 0.8, step = 1, tolerance = 0.02, clearlyBetter = 0.9;
    constexpr double plainlyBetter = 0.7, mostDisagreement = 0.5;
    constexpr Index detailReach = 4;
    const Geometry reduced = scan.reduction.of(geometry);
    const DetectorAtAxis detector(reduced);
    const auto heights = static_cast<Index>(usedShare * reduced.rows);
    double middle = 0;
    for (const View& view : reduced.views) middle += view.middle.z / reduced.viewCount();
    const Strip strip{(film ? 0.5 * usedShare : 1) * reduced.columns * detector.width,
                      film,
                      {middle - 0.5 * heights * detector.height, detector.height, heights}};
    Progress unheard({}, &progress);
    const auto cost = [&](double turn) {
        std::vector<Vector> profiles(reduced.viewCount());
        forEachInOrder(reduced.viewCount(), unheard, [&](Index view) {
            profiles[view] = sumsAcross(bandPassed(imageOf(scan.values, view), detailReach), reduced,
                                        reduced.views[view], strip, turn * degree);
        });
        return disagreement(profiles);
    };
    const double standing = cost(0);
    double best = 0, least = standing;
    for (auto k = -std::lround(reach / step); k * step <= reach; ++k)
        if (const double here = cost(k * step); here < least) std::tie(best, least) = std::pair(k * step, here);
    best = goldenSection(best - step, best + step, tolerance, cost);
    // A sample that is round about the axis agrees at any turn.
    least = cost(best);
    const bool clear =
        least < mostDisagreement && least < plainlyBetter * std::min(standing, cost(-best)) && std::abs(best) < reach;
    return {least < clearlyBetter * standing || std::abs(best) < step ? best : 0, clear};
}

}  // namespace tomodesk::align
