#include "engine/align/matching/bead_fit.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/quantile.hpp"

namespace tomodesk::align {
namespace {

/// The point that is nearest to the rays of a track.
Vec3 placeOf(const BeadTrack& track, const Geometry& geometry) {
    Vector matrix(9), right(3);
    for (const Sighting& seen : track) {
        const View& view = geometry.views[seen.view];
        const Vec3 ray = unit(geometry.pixelPosition(view, seen.column, seen.row) - view.source);
        for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 3; ++j) matrix[3 * i + j] += (i == j ? 1 : 0) - ray[i] * ray[j];
            right[i] += view.source[i] - ray[i] * dot(ray, view.source);
        }
    }
    const Vector place = solved(matrix, right);
    return {place[0], place[1], place[2]};
}

/// In columns and rows, from where a bead's shadow should be to where it is.
std::pair<double, double> missOf(const Sighting& seen, Vec3 bead, const Geometry& geometry) {
    const View& view = geometry.views[seen.view];
    const Vec3 ray = bead - view.source, normal = cross(view.u, view.v);
    const Vec3 shadow = view.source + ray * (dot(view.middle - view.source, normal) / dot(ray, normal));
    const Vec3 miss = geometry.pixelPosition(view, seen.column, seen.row) - shadow;
    return {dot(miss, view.u) / dot(view.u, view.u), dot(miss, view.v) / dot(view.v, view.v)};
}

std::vector<float> missesOf(const std::vector<BeadTrack>& tracks, const CircularScan& scan) {
    const Geometry geometry = scan.geometry();
    std::vector<float> misses;
    for (const BeadTrack& track : tracks) {
        const Vec3 bead = placeOf(track, geometry);
        for (const Sighting& seen : track) {
            const auto [across, down] = missOf(seen, bead, geometry);
            misses.insert(misses.end(), {static_cast<float>(across), static_cast<float>(down)});
        }
    }
    return misses;
}

/// Of shadows that something else has touched. No track loses more than half.
void dropOutliers(std::vector<BeadTrack>& tracks, const Geometry& geometry) {
    constexpr double usualMisses = 4;
    for (BeadTrack& track : tracks) {
        const Vec3 bead = placeOf(track, geometry);
        const auto missed = [&](const Sighting& seen) {
            const auto [across, down] = missOf(seen, bead, geometry);
            return std::hypot(across, down);
        };
        Vector misses(track.size());
        std::ranges::transform(track, misses.begin(), missed);
        const double most = usualMisses * median(misses);
        std::erase_if(track, [&](const Sighting& seen) { return missed(seen) > most; });
    }
}

/// A bead that was not tracked leaves a gap of several spacings, and one that was lost and found again leaves none.
void measureSpacing(const std::vector<BeadTrack>& tracks, BeadFit& fit) {
    constexpr double sameBead = 0.3;
    const Geometry geometry = fit.scan.geometry();
    std::vector<Vec3> beads(tracks.size());
    std::ranges::transform(tracks, beads.begin(), [&](const BeadTrack& track) { return placeOf(track, geometry); });
    std::ranges::sort(beads, {}, &Vec3::z);
    Vector gaps;
    for (std::size_t k = 1; k < beads.size(); ++k) gaps.push_back(length(beads[k] - beads[k - 1]));
    const double mean = std::reduce(gaps.begin(), gaps.end()) / gaps.size();
    std::erase_if(gaps, [&](double gap) { return gap < sameBead * mean; });
    fit.beads = std::ssize(gaps) + 1;
    const double usual = median(gaps);
    double spacings = 0, squares = 0;
    for (const double gap : gaps) spacings += std::max(std::round(gap / usual), 1.0);
    const double spacing = std::reduce(gaps.begin(), gaps.end()) / spacings;
    for (const double gap : gaps) squares += std::pow(std::remainder(gap, spacing), 2);
    fit.spacing = {spacing, std::sqrt(squares) / spacings};
}

}  // namespace

BeadFit fitBeads(std::vector<BeadTrack> tracks, CircularScan scan, std::span<const Unknown> unknowns) {
    constexpr int mostRounds = 30;
    const auto residualsOf = [&](const CircularScan& trial) { return missesOf(tracks, trial); };
    BeadFit fit{std::move(scan)};
    for (const double pixels : {0.02 * fit.scan.columns, 0.2, 0.01}) {
        if (!unknowns.empty()) fit.found = fitUnknowns(fit.scan, unknowns, pixels, mostRounds, residualsOf);
        if (pixels == 0.2) dropOutliers(tracks, fit.scan.geometry());
    }
    const std::vector<float> misses = residualsOf(fit.scan);
    fit.miss = std::sqrt(2 * std::inner_product(misses.begin(), misses.end(), misses.begin(), 0.0) / misses.size());
    measureSpacing(tracks, fit);
    return fit;
}

}  // namespace tomodesk::align
