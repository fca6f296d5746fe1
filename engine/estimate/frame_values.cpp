// Whether the frames hold intensities or their logarithms.
#include <algorithm>

#include "engine/estimate/estimator.hpp"
#include "engine/estimate/glance.hpp"

namespace tomodesk {
namespace {

/// Integers are counts, except in an electron microscope, and a flat or a dark is for intensities.
bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    const Preparation& preparation = inquiry.opened.source.preparation;
    const auto given = [](const Reference& reference) { return reference.level || reference.images; };
    return job.estimates() && job.settings.at(keys::values).origin == Origin::fallback &&
           (!preparation.fullScale || isTiltSeries(job)) && !given(preparation.flat) && !given(preparation.dark);
}

/// A dark-field image is low in the vacuum at most of its border. Some cameras count from the least 16-bit number, and
/// some programs take off each frame's mean.
Estimation ofTiltSeries(const Preparation& preparation, float low, float high, float usualBorder) {
    constexpr double largestSigned = 32767;
    if (usualBorder - low < 0.02f * (high - low))
        return {{{keys::values,
                  std::string("attenuation"),
                  {},
                  "the sample is brighter than the vacuum, as in a dark-field image"}}};
    if (preparation.fullScale == largestSigned && high < 0)
        return {{{keys::dark, -largestSigned - 1, {}, "the counts start from the least 16-bit number"}}};
    if (low < 0) return {{{keys::values, std::string("attenuation"), {}, "negative values are no intensities"}}};
    return {};
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    constexpr GlanceLayout layout{.rows = 15, .blocks = 48};
    const Array frames =
        framed(inquiry.opened.source.stored, {.views = spreadViews(inquiry.opened.resolved.selection.views, 5)});
    const Glance usual = medianOf(glancesAt(frames, layout, progress));
    const Index blocks = std::min(layout.blocks, frames.shape().columns), rows = std::ssize(usual) / blocks;
    // The axis may lie either way in the frames, and one side of an offset detector is in the sample.
    std::vector<float> left, right;
    for (Index row = 0; row < rows; ++row) {
        left.push_back(usual[row * blocks]);
        right.push_back(usual[(row + 1) * blocks - 1]);
    }
    std::vector<float> border{quantileOf(left, 0.5), quantileOf(right, 0.5)};
    if (rows > 2) {
        border.push_back(quantileOf({usual.begin(), usual.begin() + blocks}, 0.5));
        border.push_back(quantileOf({usual.end() - blocks, usual.end()}, 0.5));
    }
    const float low = quantileOf(usual, 0), high = quantileOf(usual, 1);
    const float darkest = quantileOf(border, 0), brightest = quantileOf(border, 1);
    const Preparation& preparation = inquiry.opened.source.preparation;
    if (isTiltSeries(inquiry.opened.resolved) && high > low)
        if (Estimation made = ofTiltSeries(preparation, low, high, quantileOf(border, 0.4));
            !made.values.empty() || preparation.fullScale)
            return made;
    // Air is the lowest attenuation and the highest intensity, and is found at the border.
    const bool lowAtBorder = darkest - low < high - brightest;
    const bool airIsZero = std::abs(darkest) < 0.05f * high;
    constexpr float mostOfWideSample = 20, mostInPixels = 1000;
    if (!(high > low) || !lowAtBorder || high > (airIsZero ? mostInPixels : mostOfWideSample)) return {};
    Estimation made{{{keys::values, std::string("attenuation"), {}, "the sample is higher than its surroundings"}}};
    if (!airIsZero)
        made.findings.push_back(
            remediable("values",
                       "The frames are taken for attenuation, since they are lowest at their border. With no "
                       "air in projection, they could be the intensities of a hollow sample.",
                       fmt::format("Give {} to say which.", keys::values), keys::values, "intensity"));
    return made;
}

}  // namespace

const Estimator estimator::frameValues{.applies = applies, .estimate = estimate};

}  // namespace tomodesk
