#include "engine/methods/iterative/noise_model.hpp"

#include "engine/core/in_order.hpp"
#include "engine/core/noise.hpp"
#include "engine/geometry/field.hpp"

namespace tomodesk {
namespace {

/// Larger values are no logarithms of a transmission.
constexpr float thickestSample = 15;

/// Three pixels of a row.
struct Triple {
    /// Their mean, and the size of their second difference. White noise leaves the two independent.
    float level, bend;
    /// The same of pixels so far apart that a detector's blur hardly links them.
    float wideLevel, wideBend;
};

std::vector<Triple> sampleOf(const Measurements& scan, Progress& progress) {
    constexpr Index pixels = 200'000, leastViews = 24, mostViews = 256;
    constexpr Index apart = 3;
    const Shape shape = scan.values.shape();
    const Index rows = std::clamp<Index>(pixels / leastViews / shape.columns, 1, ceilDiv(shape.rows, 4));
    const std::vector<Index> views =
        someViews(shape.planes, std::clamp(pixels / (rows * shape.columns), leastViews, mostViews));
    std::vector<std::vector<Triple>> parts(views.size());
    forEachInOrder(std::ssize(views), progress, [&](Index k) {
        // Steps of the golden ratio spread the bands over the height.
        const auto first = static_cast<Index>(std::fmod(0.5 + 0.618034 * k, 1.0) * (shape.rows - rows + 1));
        const auto band = [&](const Array& stack) {
            return stack.planes({views[k], views[k] + 1}).rows({first, first + rows}).values();
        };
        std::vector<float> values = band(scan.values);
        const std::vector<float> mask = scan.mask ? band(scan.mask) : std::vector<float>();
        for (std::size_t at = 0; at < mask.size(); ++at)
            if (mask[at] == 0) values[at] = NAN;
        for (Index row = 0; row < rows; ++row)
            for (Index column = apart; column + apart < shape.columns; ++column) {
                const float* middle = &values[row * shape.columns + column];
                const float sides = middle[-1] + middle[1], wide = middle[-apart] + middle[apart];
                const Triple triple{(sides + *middle) / 3, std::abs(sides - 2 * *middle), (wide + *middle) / 3,
                                    std::abs(wide - 2 * *middle)};
                if (std::isfinite(triple.level + triple.wideBend)) parts[k].push_back(triple);
            }
    });
    std::vector<Triple> all;
    for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
}

/// By what factor a detector's blur hides the noise's variance from neighboring pixels. Only air can tell, where no
/// detail of the sample adds to the wide differences.
float hiddenByBlur(std::vector<Triple> air) {
    constexpr std::size_t leastCount = 500;
    constexpr double most = 9;
    if (air.size() < leastCount) return 1;
    // The darker half has the sample's rim in it.
    std::ranges::sort(air, {}, &Triple::wideLevel);
    air.resize(air.size() / 2);
    std::vector<float> narrow, wide;
    for (const Triple& triple : air) {
        narrow.push_back(triple.bend);
        wide.push_back(triple.wideBend);
    }
    const double seen = median(std::move(narrow));
    return seen > 0 ? static_cast<float>(std::clamp(std::pow(median(std::move(wide)) / seen, 2), 1.0, most)) : 1;
}

struct Bin {
    float level;
    double variance;
};

/// Of equal counts. Those without noise, and those with so few photons that counts of 0 hide it, are left out.
std::vector<Bin> binned(std::span<const Triple> ascending) {
    constexpr Index mostBins = 12, leastCount = 100;
    constexpr double starved = 0.1;
    const Index count = std::ssize(ascending);
    const auto bins = static_cast<int>(std::clamp<Index>(count / leastCount, 1, mostBins));
    std::vector<Bin> all, usable;
    for (int bin = 0; bin < bins; ++bin) {
        const Range own = Range{0, count}.share(bin, bins);
        std::vector<float> bends;
        for (const Triple& triple : ascending.subspan(own.begin, own.size())) bends.push_back(triple.bend);
        const double variance = std::pow(median(std::move(bends)) / unitSecondDifference, 2);
        if (variance > 0) all.push_back({ascending[(own.begin + own.end) / 2].level, variance});
        if (variance > 0 && variance < starved) usable.push_back(all.back());
    }
    return 2 * usable.size() > all.size() ? usable : all;
}

/// Counting noise alone, unless read noise or a constant explains the bins clearly better: a thin sample shows little
/// of the curve, yet the curve sets the weight of its few dark rays.
NoiseModel fitted(const std::vector<Bin>& bins) {
    constexpr double clearlyBetter = 0.05;
    const float level = bins[bins.size() / 2].level;
    std::vector<NoiseModel> shapes;
    if (std::abs(level) < thickestSample) {
        const float dimming = std::exp(level);
        shapes.push_back({.shot = 1});
        for (const float share : {0.1f, 0.3f, 1.f, 3.f, 10.f}) {
            shapes.push_back({.shot = 1, .read = share / dimming});
            shapes.push_back({.constant = share * dimming, .shot = 1});
        }
    }
    shapes.push_back({.constant = 1});

    NoiseModel best;
    double leastCost = INFINITY;
    for (const NoiseModel& shape : shapes) {
        std::vector<double> logs;
        logs.reserve(bins.size());
        for (const Bin& bin : bins) logs.push_back(std::log(bin.variance / shape.variance(bin.level)));
        const double middle = median(logs);
        double cost = &shape == shapes.data() ? 0 : clearlyBetter;
        for (const double each : logs) cost += std::abs(each - middle) / std::ssize(logs);
        if (cost >= leastCost) continue;
        leastCost = cost;
        const auto factor = static_cast<float>(std::exp(middle));
        best = {factor * shape.constant, factor * shape.shot, factor * shape.read};
    }
    return best;
}

}  // namespace

ScanNoise estimateNoise(const Measurements& scan, Progress& progress) {
    constexpr double airShare = 0.1, darkestAir = 0.1, thick = 0.95, typical = 0.7, dark = 0.85;
    std::vector<Triple> sample = sampleOf(scan, progress);
    if (sample.empty()) return {};
    std::ranges::sort(sample, {}, &Triple::level);
    const auto levelAt = [](std::span<const Triple> ascending, double share) {
        return ascending[static_cast<std::size_t>(share * (ascending.size() - 1))].level;
    };
    // Air is left out, since it may be clipped, and tells little about the rays that matter.
    const double thickLevel = levelAt(sample, thick);
    double airLevel = std::min(airShare * thickLevel, thickLevel);
    // Beside metal, the rest of a sample is faint, and yet no air.
    if (thickLevel < thickestSample) airLevel = std::min(airLevel, darkestAir);
    const std::span<const Triple> inSample(std::ranges::lower_bound(sample, airLevel, {}, &Triple::level),
                                           sample.end());

    ScanNoise noise;
    if (const std::vector<Bin> bins = binned(inSample); !bins.empty()) noise.model = fitted(bins);
    const float hidden = hiddenByBlur({sample.begin(), sample.end() - std::ssize(inSample)});
    noise.model = {hidden * noise.model.constant, hidden * noise.model.shot, hidden * noise.model.read};
    noise.typicalLevel = levelAt(inSample, typical);
    noise.typicalVariance = noise.model.variance(static_cast<float>(noise.typicalLevel));
    noise.darkVariance = noise.model.variance(levelAt(inSample, dark));
    noise.covered = static_cast<double>(inSample.size()) / std::ssize(sample);
    for (const Triple& triple : sample) noise.rms += squared(triple.level) / std::ssize(sample);
    noise.rms = std::sqrt(noise.rms);
    return noise;
}

ScanNoise estimateNoise(const Problem& problem, Progress& progress) {
    return estimateNoise(problem.scan.values ? problem.scan : Measurements{problem.data, problem.projectionMask},
                         progress);
}

}  // namespace tomodesk
