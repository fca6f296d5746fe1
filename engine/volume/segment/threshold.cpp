#include "engine/volume/segment/threshold.hpp"

#include "engine/core/quantile.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/volume/segment/line_edges.hpp"
#include "engine/volume/segment/thin_features.hpp"

namespace tomodesk {
namespace {

using namespace segmenting;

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

/// The level of a material that half way would cut through, such as dentin that enamel covers, or that it
/// would leave out for some wires.
std::optional<double> materialBetween(const MaterialLevels& levels, const std::vector<float>& bulk) {
    const double contrast = levels.material - levels.air;
    const auto between = [&](double low, double high) {
        std::vector<float> some;
        std::ranges::copy_if(bulk, std::back_inserter(some), [&](float value) {
            return value > levels.air + low * contrast && value < levels.air + high * contrast;
        });
        return some;
    };
    const auto materialIn = [&](double low, double high, std::size_t fewest) -> std::optional<double> {
        const std::vector<float> some = between(low, high);
        if (some.size() < std::max<std::size_t>(50, fewest)) return {};
        const double level = median(some), share = (level - levels.air) / contrast,
                     reach = std::min(0.08, 0.19 * share);
        const auto countNear = [&](double at) { return between(at - reach, at + reach).size(); };
        return 4 * countNear(share / 2) < countNear(share) ? std::optional(level) : std::nullopt;
    };
    const std::size_t dense = between(0.7, 1.5).size();
    if (const auto middling = materialIn(0.42, 0.7, dense / 6)) return middling;
    // Wires and foils have many edges, and next to no bulk.
    return materialIn(0.08, 0.42, 10 * dense);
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
        if (seen.surface.height() < visibleHeight * noiseBetween(smoothed, -INFINITY, INFINITY)) return;
        const Lines coarser = sampleLines(values_, grid_, cubes, memory_, unheard_);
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
    return segmenting::noiseBetween(lines, -INFINITY, INFINITY);
}

}  // namespace tomodesk
