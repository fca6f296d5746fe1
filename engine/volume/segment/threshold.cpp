// Edges along sample lines vote for the levels on their two sides. Unlike a split of the histogram, that doesn't depend
// on how much there is of each material.
#include "engine/volume/segment/threshold.hpp"

#include <numbers>

#include "engine/core/quantile.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/volume/segment/sample_lines.hpp"
#include "engine/volume/segment/thin_features.hpp"

namespace tomodesk {
namespace {

using Lines = std::vector<SampleLine>;

/// In standard deviations of the noise: the least height of an edge, and one at which few edges are missed.
constexpr double visibleHeight = 6, clearHeight = 10;
/// Of the most votes, that a lower surface needs.
constexpr double leastShare = 0.25;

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

/// Of the values from `low` to `high`. It goes by a low quantile of the differences, which edges hardly move, at the
/// places where the voxels further out differ least. In a foam few others are level.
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

struct Edge {
    struct Side {
        float level = 0;
        /// If not, the feature may be too thin to reach its material's level.
        bool flat = false;
    };
    Side low, high;

    double height() const { return high.level - low.level; }
    /// How far from its middle a threshold may lie and still be this edge's.
    double reach() const { return 0.2 * height(); }
    double middle() const { return (low.level + high.level) / 2; }
    bool votesFor(double threshold) const { return std::abs(middle() - threshold) <= reach(); }
};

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

/// The lowest threshold with a good share of the most votes. Metal has high edges, but is seldom the sample.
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

/// The typical edge of the surface whose threshold is near `guess`.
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

double noiseBeside(const Edge& surface, const Lines& lines) {
    double noise = 0;
    const double reach = 0.45 * surface.height();
    for (const Edge::Side side : {surface.low, surface.high})
        if (side.flat) noise = std::max(noise, noiseBetween(lines, side.level - reach, side.level + reach));
    return noise;
}

double shareNear(const Lines& lines, double level, double reach) {
    double near = 0, all = 0;
    for (const SampleLine& line : lines)
        for (std::size_t k = 0; k < line.size(); k += 3, ++all) near += std::abs(line[k] - level) <= reach;
    return all > 0 ? near / all : 0;
}

/// Of two materials, few voxels lie half way, and at least one has a narrow peak in the histogram. That is not so of
/// the crests and troughs of smooth noise.
bool dividesMaterials(const Edge& surface, const Lines& lines) {
    const auto countNear = [&](double level, double share = 0.12) {
        return shareNear(lines, level, share * surface.height());
    };
    const double low = countNear(surface.low.level), high = countNear(surface.high.level);
    return 2 * countNear(surface.middle()) < std::max(low, high) &&
           (2 * low > countNear(surface.low.level, 0.45) || 2 * high > countNear(surface.high.level, 0.45));
}

/// The level of a material that half way would cut through, such as dentin that enamel covers, if there is one.
std::optional<double> materialBetween(const MaterialLevels& levels, const std::vector<float>& bulk) {
    const double contrast = levels.material - levels.air;
    const auto between = [&](double low, double high) {
        std::vector<float> some;
        std::ranges::copy_if(bulk, std::back_inserter(some), [&](float value) {
            return value > levels.air + low * contrast && value < levels.air + high * contrast;
        });
        return some;
    };
    const std::vector<float> middling = between(0.42, 0.7);
    if (middling.size() < std::max<std::size_t>(50, between(0.7, 1.5).size() / 6)) return {};
    const double level = median(middling), share = (level - levels.air) / contrast;
    const auto countNear = [&](double at) { return between(at - 0.08, at + 0.08).size(); };
    return 4 * countNear(share / 2) < countNear(share) ? std::optional(level) : std::nullopt;
}

/// The main surface as one scale shows it.
struct Sighting {
    Edge surface;
    double noise = 0;
    /// The heights of its edges, for each voxel along the lines.
    double votes = 0;
    double edgesPerLine = 0;
    Index bin = 1;

    /// Noise hides some edges from a fine scale, and lifts others into its view.
    bool yieldsTo(const Sighting& coarser) const {
        const bool overlooked = coarser.surface.middle() < surface.middle() - surface.reach() &&
                                coarser.surface.height() < clearHeight * noise;
        return coarser.votes > (overlooked ? leastShare : 1.3) * votes;
    }
    /// Whether a surface that could outvote it would have stood clear of this noise. If it is small, a faint one could.
    bool isSafeAt(double noiseNow) const {
        return surface.height() * leastShare * std::min(edgesPerLine, 1.0) >= clearHeight * noiseNow;
    }
};

class LevelSearch {
public:
    LevelSearch(const Array& values, const Grid& grid, const VolumeLimit& limit, std::optional<double> threshold,
                const VolumeMemory& memory, Progress& progress)
        : values_(values),
          grid_(grid),
          threshold_(threshold),
          memory_(memory),
          unheard_({}, &progress),
          sampling_{limit, findPadding(values)} {}

    std::optional<MaterialLevels> find() {
        if (auto found = atAnyScale()) return found;
        // With no noise, the corners are air like any other.
        if (sampling_.padding && noise_ == 0) sampling_.padding.reset();
        sampling_.slices *= 4;
        return atAnyScale();
    }

private:
    std::optional<MaterialLevels> atAnyScale() {
        sampling_.bin = 1;
        const Lines finest = sampleLines(values_, grid_, sampling_, memory_, unheard_);
        double noise = noise_ = noiseBetween(finest, -INFINITY, INFINITY);
        std::optional<Sighting> best = sight(finest, noise);
        while (sampling_.bin < 16 && !(best && best->isSafeAt(noise))) {
            sampling_.bin *= 2;
            const Lines lines = sampleLines(values_, grid_, sampling_, memory_, unheard_);
            noise = noiseBetween(lines, -INFINITY, INFINITY);
            if (const auto coarser = sight(lines, noise); coarser && (!best || best->yieldsTo(*coarser)))
                best = coarser;
        }
        if (!best) return {};
        while (true) {
            const Edge& surface = best->surface;
            MaterialLevels levels{surface.low.level, surface.high.level, std::max(noise_, noiseBeside(surface, finest)),
                                  sampling_.padding};
            if (threshold_) return levels;
            if (levels.smoothing() > 0) readThinFeatures(levels, *best, finest);
            const double tolerance = 0.15 * surface.height() + 4 * levels.noise;
            const std::vector<float> bulk = sampleBulk(values_, grid_, sampling_, tolerance, memory_, unheard_);
            levels.material = materialBetween(levels, bulk).value_or(levels.material);
            best = surfaceGrazedBy(*best, bulk);
            if (!best) return levels;
        }
    }

    /// A coarse scale flattens thin walls. The finest sees only those that noise heightens, if they barely clear it.
    void readThinFeatures(MaterialLevels& levels, const Sighting& seen, const Lines& finest) {
        LineSampling moving = sampling_, cubes = sampling_;
        moving.bin = moving.reach = 1;
        cubes.bin = cubes.mostDepth = std::max<Index>(2 * seen.bin, 4);
        cubes.slices = sampling_.slices * 4 / cubes.bin;
        const Lines smoothed = sampleLines(values_, grid_, moving, memory_, unheard_);
        const Lines coarser = sampleLines(values_, grid_, cubes, memory_, unheard_);
        if (seen.surface.height() < visibleHeight * noiseBetween(smoothed, -INFINITY, INFINITY)) return;
        const bool heightened = seen.bin == 1 && seen.surface.height() < clearHeight * levels.noise;
        const auto read = [&](double around, double within) {
            const auto shareBetween = [&](const Lines& lines, double from, double to) {
                return shareNear(lines, std::lerp(around, within, (from + to) / 2),
                                 (to - from) / 2 * std::abs(within - around));
            };
            // Little goes beyond the level of a bulk, and it outlasts any averaging.
            const double near = shareBetween(smoothed, 0.85, 1.15), beyond = shareBetween(smoothed, 1.15, 2);
            if (near > beyond && shareBetween(coarser, 0.85, 1.15) > 0.4 * (near + beyond)) return within;
            const ThinFeatures sought{around, heightened ? std::lerp(around, within, 0.65) : within, seen.bin};
            return sought.levelIn(finest, smoothed).value_or(within);
        };
        levels.material = read(levels.air, levels.material);
        levels.air = read(levels.material, levels.air);
    }

    /// A slice that lies in a flat face shows a fainter material, which has no bulk, and unlike a foam few edges.
    std::optional<Sighting> surfaceGrazedBy(const Sighting& seen, const std::vector<float>& bulk) {
        const Edge& faint = seen.surface;
        const auto isOwn = [&](float value) { return std::abs(value - faint.high.level) <= faint.reach(); };
        const auto isSolid = [&](float value) { return value > faint.middle(); };
        if (100 * std::ranges::count_if(bulk, isOwn) > std::ranges::count_if(bulk, isSolid)) return {};
        sampling_.bin = seen.bin;
        const Lines lines = sampleLines(values_, grid_, sampling_, memory_, unheard_);
        const auto higher = sight(lines, noiseBetween(lines, -INFINITY, INFINITY), faint.high.level + faint.reach());
        if (!higher || higher->edgesPerLine < 0.5 * seen.edgesPerLine) return {};
        return std::abs(higher->surface.low.level - faint.low.level) <= faint.reach() ? higher : std::nullopt;
    }

    /// Among the edges that rise above `floor`.
    std::optional<Sighting> sight(const Lines& lines, double noise, double floor = -INFINITY) const {
        std::vector<Edge> edges = findEdges(lines, noise);
        std::erase_if(edges, [&](const Edge& edge) { return edge.high.level <= floor; });
        if (threshold_)
            std::erase_if(edges,
                          [&](const Edge& edge) { return std::abs(edge.middle() - *threshold_) > 2 * edge.reach(); });
        if (edges.empty()) return {};
        const std::optional<Edge> surface = surfaceNear(firstGuess(edges), edges);
        if (!surface || !dividesMaterials(*surface, lines)) return {};
        Sighting seen{
            .surface = *surface, .noise = std::max(noise, noiseBeside(*surface, lines)), .bin = sampling_.bin};
        if (surface->height() < visibleHeight * seen.noise) return {};
        double voxels = 0;
        for (const SampleLine& line : lines) voxels += static_cast<double>(std::ssize(line) * sampling_.bin);
        for (const Edge& edge : edges) {
            if (!edge.votesFor(surface->middle())) continue;
            seen.votes += edge.height() / voxels;
            seen.edgesPerLine += 1.0 / std::ssize(lines);
        }
        return seen;
    }

    const Array& values_;
    const Grid& grid_;
    std::optional<double> threshold_;
    const VolumeMemory& memory_;
    Progress unheard_;
    LineSampling sampling_;
    double noise_ = 0;
};

class UnpaddedStorage final : public ReadOnlyStorage {
public:
    UnpaddedStorage(Array values, const MaterialLevels& levels)
        : values_(std::move(values)), padding_(levels.padding.value_or(NAN)), air_(levels.air) {}

    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(values_, plane, rows, to);
        const Index columns = values_.shape().columns;
        for (Index y = 0; y < rows.size(); ++y) replacePadding(to + y * columns, columns, padding_, air_);
    }

private:
    Array values_;
    float padding_, air_;
};

/// The share of white noise that a Gaussian leaves.
double noiseLeftBy(double sigma) {
    double sum = 0, squares = 0;
    for (int k = -12; k <= 12; ++k) {
        const double weight = std::exp(-k * k / (2 * sigma * sigma));
        sum += weight;
        squares += weight * weight;
    }
    return std::pow(squares / (sum * sum), 1.5);
}

}  // namespace

double MaterialLevels::smoothing() const {
    // More than this share of the contrast roughens a surface enough to add a percent to its area.
    const double bearable = 0.035 * (material - air);
    if (noise <= 1.2 * bearable) return 0;
    int tenths = 5;
    while (tenths < 30 && noise * noiseLeftBy(tenths / 10.0) > bearable) ++tenths;
    return tenths / 10.0;
}

std::optional<MaterialLevels> findMaterialLevels(const Array& values, const Grid& grid, const VolumeLimit& limit,
                                                 const VolumeMemory& memory, Progress& progress) {
    return LevelSearch(values, grid, limit, {}, memory, progress).find();
}

std::optional<MaterialLevels> findLevelsAround(double threshold, const Array& values, const Grid& grid,
                                               const VolumeLimit& limit, const VolumeMemory& memory,
                                               Progress& progress) {
    return LevelSearch(values, grid, limit, threshold, memory, progress).find();
}

Array withoutPadding(const Array& values, const MaterialLevels& levels) {
    return {std::make_shared<UnpaddedStorage>(values, levels), values.shape()};
}

double findNoise(const Array& values, const VolumeMemory& memory, Progress& progress) {
    const Lines lines = sampleLines(values, {values.shape()}, {.padding = findPadding(values)}, memory, progress);
    return noiseBetween(lines, -INFINITY, INFINITY);
}

}  // namespace tomodesk
