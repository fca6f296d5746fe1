#include "engine/align/axis_search.hpp"

#include <algorithm>

#include "engine/core/in_order.hpp"

namespace tomodesk::align {
namespace {

constexpr Index mostLines = 512, leastOverlap = 4;

/// The slopes along a row, which a wrong flat or a drifting beam hardly changes.
struct Slopes {
    /// 0 outside `known`.
    std::vector<float> values;
    Range known;
    /// The sum of the squares before each.
    std::vector<double> energyBefore;

    Slopes(const Image& image, Index row) : values(image.columns), energyBefore(image.columns + 1) {
        for (Index k = 1; k < image.columns - 1; ++k) {
            const float slope = image.row(row)[k + 1] - image.row(row)[k - 1];
            if (!std::isfinite(slope)) continue;
            values[k] = slope;
            known = {known.empty() ? k : known.begin, k + 1};
        }
        for (Index k = 0; k < image.columns; ++k) energyBefore[k + 1] = energyBefore[k] + values[k] * values[k];
    }
    double energy(Index begin, Index end) const { return energyBefore[end] - energyBefore[begin]; }
};

/// Sums for each mirror, which is named by the sum of the two columns that it swaps.
struct Mirrors {
    std::vector<float> product;
    std::vector<double> energy, overlap;

    explicit Mirrors(Index columns) : product(2 * columns), energy(2 * columns), overlap(2 * columns) {}

    void add(const Slopes& front, const Slopes& back, float weight) {
        if (front.known.empty() || back.known.empty()) return;
        for (Index i = front.known.begin; i < front.known.end; ++i) {
            const float factor = -2 * weight * front.values[i];
            for (Index j = back.known.begin; j < back.known.end; ++j) product[i + j] += factor * back.values[j];
        }
        for (Index sum = front.known.begin + back.known.begin; sum < front.known.end + back.known.end - 1; ++sum) {
            const Index begin = std::max(front.known.begin, sum - back.known.end + 1);
            const Index end = std::min(front.known.end, sum - back.known.begin + 1);
            energy[sum] += weight * (front.energy(begin, end) + back.energy(sum - end + 1, sum - begin + 1));
            overlap[sum] += end - begin;
        }
    }
};

RoughAxis searchAtTilt(const MirrorPairs& all, double tilt) {
    const Layout& layout = all.layout;
    const Index columns = layout.columns.count, pairCount = std::ssize(all.pairs);
    const double middle = layout.columns.at(0.5 * (columns - 1));
    const Spacing across{layout.columns.first - middle, layout.columns.step, columns};
    const Index used = std::clamp<Index>(mostLines / layout.rows.count, 1, pairCount);
    Mirrors mirrors(columns);
    for (Index k = 0; k < used; ++k) {
        const auto& pair = all.pairs[(2 * k + 1) * pairCount / (2 * used)];
        const Image front = smoothed(upright(pair.front, layout, {middle, tilt}, across));
        const Image back = smoothed(upright(pair.back, layout, {middle, tilt}, across));
        for (Index row = 0; row < front.rows; ++row) mirrors.add({front, row}, {back, row}, layout.weight(row));
    }

    // Air mirrors air, and a few samples match by chance.
    const double faint = 1e-3 * std::ranges::max(mirrors.energy);
    const auto correlation = [&](Index sum) { return mirrors.product[sum] / (mirrors.energy[sum] + faint); };
    std::vector<double> scores(2 * columns, -1);
    for (Index sum = 0; sum < 2 * columns; ++sum)
        if (const double samples = mirrors.overlap[sum] / layout.rows.count; samples >= leastOverlap && faint > 0)
            scores[sum] = correlation(sum) - 1 / std::sqrt(samples);

    const Index best = std::ranges::max_element(scores) - scores.begin();
    const auto rivals = [&](Index sum) { return scores[sum] > 0.9 * scores[best]; };
    Range peak{best, best + 1};
    while (peak.begin > 0 && rivals(peak.begin - 1)) --peak.begin;
    while (peak.end < 2 * columns && rivals(peak.end)) ++peak.end;
    RoughAxis found{{middle + across.at(0.5 * best) / std::cos(tilt), tilt}, scores[best]};
    if (found.score > 0)
        found.significance = std::atanh(correlation(best)) * std::sqrt(mirrors.overlap[best] / layout.samplesInBlur());
    for (Index sum = 0; sum < 2 * columns; ++sum) found.ambiguous |= rivals(sum) && !peak.contains({sum, sum + 1});
    return found;
}

}  // namespace

RoughAxis searchAxis(const MirrorPairs& pairs, std::span<const double> tilts, Progress& progress) {
    std::vector<RoughAxis> found(tilts.size());
    forEachInOrder(std::ssize(tilts), progress, [&](Index k) { found[k] = searchAtTilt(pairs, tilts[k]); });
    return std::ranges::max(found, {}, &RoughAxis::score);
}

}  // namespace tomodesk::align
