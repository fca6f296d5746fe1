#include "engine/volume/segment/thin_features.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/quantile.hpp"

namespace tomodesk {
namespace {

struct Crossing {
    float length, level;
};

/// At any angle, a line is in the middle of a wall half way through it.
void addCrossings(const SampleLine& raw, const SampleLine& smoothed, const ThinFeatures& sought,
                  std::vector<Crossing>& crossings) {
    constexpr float leastPeak = 0.8f;
    // A bin flattens a feature by no more than its width, so a higher one is of another material.
    const float mostPeak = std::max(2.f, 0.5f * static_cast<float>(sought.bin));
    const auto share = [&](std::size_t k) {
        return static_cast<float>((smoothed[k] - sought.around) / (sought.within - sought.around));
    };
    // It is NaN in a feature whose start is not on the line.
    float entry = NAN, peak = 0;
    for (std::size_t k = 1; k < smoothed.size(); ++k) {
        const float before = share(k - 1), now = share(k);
        peak = std::max(peak, before);
        if (std::isnan(now)) entry = NAN;
        if ((before > 0.5f) == (now > 0.5f)) continue;
        const float place = static_cast<float>(k) - (now - 0.5f) / (now - before);
        if (now > 0.5f) {
            entry = place;
            peak = 0;
        } else if (peak >= leastPeak && peak <= mostPeak && std::isfinite(entry + place)) {
            crossings.push_back({place - entry, raw[std::lround((entry + place) / 2)]});
        }
    }
}

}  // namespace

std::optional<double> ThinFeatures::levelIn(const std::vector<SampleLine>& raw,
                                            const std::vector<SampleLine>& smoothed) const {
    const float thickest = 3.5f * static_cast<float>(std::max<Index>(bin, 2));
    constexpr std::size_t fewest = 100;
    std::vector<Crossing> crossings;
    for (std::size_t line = 0; line < raw.size(); ++line) addCrossings(raw[line], smoothed[line], *this, crossings);
    if (crossings.size() < fewest) return {};
    // Short crossings may only graze a feature.
    std::ranges::sort(crossings, std::greater(), &Crossing::length);
    crossings.resize(crossings.size() / 2);
    if (crossings.back().length > thickest) return {};
    std::vector<float> levels(crossings.size());
    std::ranges::transform(crossings, levels.begin(), &Crossing::level);
    return median(levels);
}

}  // namespace tomodesk
