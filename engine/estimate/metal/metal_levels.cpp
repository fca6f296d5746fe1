#include "engine/estimate/metal/metal_levels.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "engine/align/matching/band_pass.hpp"
#include "engine/align/matching/reduced_scan.hpp"
#include "engine/align/reduced_views.hpp"

namespace tomodesk {
namespace {

/// The median of the values, each weighted by its root. Air then cancels, since its noise has both signs, and a little
/// metal doesn't outweigh much plastic.
float mainLevel(const Array& volume) {
    constexpr Index mostPlanes = 32, mostEach = 8191;
    std::vector<float> values;
    for (const Index plane : align::evenlySpread(volume.shape().planes, mostPlanes)) {
        const align::Image slice = align::blurred(align::imageOf(volume, plane));
        for (const Index k : align::evenlySpread(std::ssize(slice.values), mostEach)) values.push_back(slice.values[k]);
    }
    std::ranges::sort(values, std::greater(), [](float value) { return std::abs(value); });
    const auto weight = [](float value) { return std::copysign(std::sqrt(std::abs(value)), value); };
    const double half = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), weight) / 2;
    double sum = 0;
    for (const float value : values)
        if (sum += weight(value); sum > half && half > 0) return std::abs(value);
    return 0;
}

/// Where the fewest voxels are about as dense, or a little less so, as the metal's edge is. It cuts through no
/// material.
float valleyBetween(const Array& volume, float lowest, float highest) {
    constexpr int binsPerOctave = 8, reach = 4, above = 1;
    const auto binOf = [&](float value) { return std::lround(binsPerOctave * std::log2(value / lowest)) + reach; };
    const auto valueOf = [&](Index bin) { return lowest * std::exp2(1.f * (bin - reach) / binsPerOctave); };
    std::vector<Index> counts(binOf(highest) + above + 1);
    const float least = valueOf(0), most = valueOf(std::ssize(counts) - 1);
    for (Index plane = 0; plane < volume.shape().planes; ++plane)
        for (const float value : align::imageOf(volume, plane).values)
            if (value > least && value < most) ++counts[binOf(value)];
    const auto around = [&](Index bin) {
        return std::reduce(counts.begin() + bin - reach, counts.begin() + bin + above + 1);
    };
    return valueOf(std::ranges::min(std::views::iota(Index{reach}, std::ssize(counts) - above), {}, around));
}

}  // namespace

std::optional<MetalLevels> findMetalLevels(const Workspace& workspace, const Array& volume) {
    constexpr float leastContrast = 4, leastShare = 0.125f, mostShare = 0.4f, aboveMain = 2;
    const float main = mainLevel(volume), peak = static_cast<float>(workspace.apply(LargestMagnitude{}, {volume}));
    if (!(main > 0 && peak > leastContrast * main)) return {};
    const float lowest = std::max(leastShare * peak, aboveMain * main);
    const MetalLevels levels{main, peak, valleyBetween(volume, lowest, std::max(mostShare * peak, lowest))};
    return levels;
}

std::vector<Index> planesWithMetal(const Array& volume, MetalLevels levels) {
    std::vector<Index> planes, counts;
    for (Index plane = 0; plane < volume.shape().planes; ++plane) {
        counts.push_back(std::ranges::count_if(align::imageOf(volume, plane).values,
                                               [&](float value) { return value > levels.threshold; }));
        if (counts.back() > 0) planes.push_back(plane);
    }
    std::ranges::stable_sort(planes, std::greater(), [&](Index plane) { return counts[plane]; });
    return planes;
}

double changeAroundMetal(const Array& original, const Array& mended, MetalLevels levels) {
    constexpr Index margin = 3, mostPlanes = 8;
    double sum = 0, count = 0;
    for (const Index plane : planesWithMetal(original, levels) | std::views::take(mostPlanes)) {
        align::Image metal = align::imageOf(original, plane);
        const align::Image before = align::blurred(metal), after = align::blurred(align::imageOf(mended, plane));
        for (float& value : metal.values) value = value > levels.threshold ? 1 : 0;
        const align::Image near = align::boxMean(metal, margin, margin);
        for (std::size_t k = 0; k < near.values.size(); ++k) {
            if (near.values[k] > 0 || after.values[k] < levels.main / 4) continue;
            sum += std::abs(before.values[k] - after.values[k]);
            count += 1;
        }
    }
    return sum / std::max(count, 1.0) / levels.main;
}

}  // namespace tomodesk
