#include "engine/volume/segment/line_edges.hpp"

#include <algorithm>
#include <numbers>

#include "engine/core/quantile.hpp"

namespace tomodesk::segmenting {
namespace {

/// Where most `differences` are 0 since the values are whole steps, it is about a step; with no noise, or steps as high
/// as the edges of a mask, it is 0.
double noiseOfSteps(std::vector<float> differences, const Lines& lines) {
    constexpr double leastSteps = 12, leastChanged = 0.01;
    const auto count = static_cast<double>(differences.size());
    const auto zeros = static_cast<double>(std::erase(differences, 0.f));
    if (count - zeros <= leastChanged * count) return 0;
    const float step = median(differences);
    float lowest = INFINITY, highest = -INFINITY;
    for (const SampleLine& line : lines)
        for (const float value : line) {
            lowest = std::fmin(lowest, value);
            highest = std::fmax(highest, value);
        }
    if (step > 1.01f * std::ranges::min(differences) || highest - lowest < leastSteps * step) return 0;
    return step * count / zeros / std::sqrt(12);
}

/// Where a slope that leads away from `at` levels off; nothing if it steepens, goes on or meets a gap.
std::optional<Index> footOf(const SampleLine& line, Index at, Index way, float slope) {
    constexpr int widest = 8;
    for (int steps = 0; steps < widest && at + way >= 0 && at + way < std::ssize(line); ++steps, at += way) {
        const float share = (line[at + way] - line[at]) / slope;
        if (share <= 0.15f) return at;
        if (!(way > 0 ? share < 1 : share <= 1)) break;
    }
    return {};
}

Edge::Side sideBeyond(const SampleLine& line, Index foot, Index way, double tolerance) {
    constexpr Index width = 3;
    float sum = 0;
    for (Index at = foot + way; at != foot + (width + 1) * way; at += way) {
        if (at < 0 || at >= std::ssize(line) || !(std::abs(line[at] - line[foot]) <= tolerance)) return {line[foot]};
        sum += line[at];
    }
    return {sum / width, true};
}

/// The level of one side of some edges. `extreme` is the quantile that stands for it if few are flat.
Edge::Side levelOf(const std::vector<Edge>& edges, Edge::Side Edge::* side, double extreme) {
    std::vector<float> flat, all;
    for (const Edge& edge : edges) {
        all.push_back((edge.*side).level);
        if ((edge.*side).flat) flat.push_back(all.back());
    }
    if (flat.size() * 10 < all.size()) return {quantile(all, extreme)};
    return {median(flat), flat.size() * 3 >= all.size()};
}

}  // namespace

double noiseBetween(const Lines& lines, double low, double high) {
    constexpr double share = 0.3, unitDifference = 0.3853 * std::numbers::sqrt2;
    std::vector<float> inner, outer, level;
    for (const SampleLine& line : lines)
        // Not neighbors, which share much of their noise.
        for (std::size_t k = 3; k + 3 < line.size(); k += 5) {
            const float mean = (line[k - 1] + line[k + 1]) / 2, wide = std::abs(line[k + 3] - line[k - 3]);
            if (!(mean >= low && mean <= high && std::isfinite(wide))) continue;
            inner.push_back(std::abs(line[k + 1] - line[k - 1]));
            outer.push_back(wide);
        }
    if (inner.empty()) return 0;
    const float most = quantile(outer, share);
    for (std::size_t k = 0; k < inner.size(); ++k)
        if (outer[k] <= most) level.push_back(inner[k]);
    const double noise = quantile(level, share) / unitDifference;
    return noise > 0 ? noise : noiseOfSteps(std::move(level), lines);
}

std::vector<Edge> findEdges(const Lines& lines, double noise) {
    std::vector<Edge> edges;
    for (const SampleLine& line : lines)
        for (Index k = 0; k + 1 < std::ssize(line); ++k) {
            const float slope = line[k + 1] - line[k];
            if (!(std::abs(slope) > 2.5 * noise)) continue;
            const auto before = footOf(line, k, -1, -slope), after = footOf(line, k + 1, 1, slope);
            if (!before || !after) continue;
            const double tolerance = 0.15 * std::abs(line[*after] - line[*before]) + 2.5 * noise;
            Edge edge{sideBeyond(line, *before, -1, tolerance), sideBeyond(line, *after, 1, tolerance)};
            if (slope < 0) std::swap(edge.low, edge.high);
            const double rounding = 1e-5 * std::abs(edge.middle());
            if ((edge.low.flat || edge.high.flat) && edge.height() > std::max(visibleHeight * noise, rounding))
                edges.push_back(edge);
        }
    return edges;
}

double firstGuess(const std::vector<Edge>& edges) {
    std::vector<double> heights;
    heights.reserve(edges.size());
    for (const Edge& edge : edges) heights.push_back(edge.height());
    // Streaks and rounding make faint edges by the thousand where there is little noise to measure them by.
    const double faint = 0.025 * ranked(heights, std::ssize(heights) - std::min<Index>(std::ssize(heights), 32));
    std::vector<std::pair<double, double>> changes;
    for (const Edge& edge : edges) {
        if (edge.height() < faint) continue;
        changes.emplace_back(edge.middle() - edge.reach(), edge.height());
        changes.emplace_back(edge.middle() + edge.reach(), -edge.height());
    }
    std::ranges::sort(changes);
    double votes = 0, most = 0;
    for (auto& [at, change] : changes) most = std::max(most, change = votes += change);
    const auto first =
        std::ranges::find_if(changes, [&](const auto& each) { return each.second >= leastShare * most; });
    return (first->first + std::next(first)->first) / 2;
}

std::optional<Edge> surfaceNear(double guess, const std::vector<Edge>& edges) {
    constexpr std::size_t leastVotes = 8;
    std::optional<Edge> typical;
    for (int round = 0; round < 6; ++round) {
        std::vector<Edge> voters;
        std::ranges::copy_if(edges, std::back_inserter(voters), [&](const Edge& edge) { return edge.votesFor(guess); });
        if (voters.size() < leastVotes) break;
        typical = {levelOf(voters, &Edge::low, 0.1), levelOf(voters, &Edge::high, 0.9)};
        guess = typical->middle();
    }
    return typical;
}

}  // namespace tomodesk::segmenting
