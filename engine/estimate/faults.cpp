// What harms the volume and can't be mended.
#include <algorithm>
#include <bit>

#include "engine/align/reduced_views.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/estimate/estimator.hpp"

namespace tomodesk {
namespace {

/// A detector of 12 or 14 bits clips below the largest value of its file's type.
bool isCeiling(float value, std::optional<double> fullScale) {
    return value == fullScale ||
           (fullScale && value >= 1023 && std::has_single_bit(static_cast<std::uint64_t>(value) + 1));
}

/// Noise spreads the brightest values out, unless something cuts them off at `most`.
bool pilesUp(const std::vector<float>& values, float most) {
    constexpr float unitQuartile = 2.67f, leastNoise = 1e-3f;
    std::vector<float> bends, curves;
    for (std::size_t k = 4; k < values.size(); k += 5) {
        const std::span<const float> run(&values[k - 4], 5);
        if (!(std::ranges::max(run) < most && std::ranges::min(run) > 0)) continue;
        bends.push_back(std::abs(run[0] + run[4] - 4 * (run[1] + run[3]) + 6 * run[2]));
        curves.push_back(std::abs(run[1] + run[3] - 2 * run[2]));
    }
    // Higher differences amplify noise, but not the smooth shadow of a simulated sample, whose air is level too.
    if (bends.size() < 40 || quantile(bends, 0.25) < 1.5f * quantile(curves, 0.25)) return false;
    // The quartiles of noise lie a factor of 3.6 apart, and those of fine structure further.
    if (quantile(bends, 0.75) > 6 * quantile(bends, 0.25)) return false;
    const float noise = quantile(bends, 0.25) / unitQuartile;
    const auto justBelow =
        std::ranges::count_if(values, [&](float value) { return value < most && value > most - noise; });
    return noise > std::max(leastNoise * most, 2.f) &&
           std::ranges::count(values, most) > std::max<Index>(2 * justBelow, 20);
}

/// The brightest of an image's live pixels, the share of them that are as bright, and some of its rows.
struct Brightest {
    float value = 0;
    double share = 0;
    std::vector<float> rows;
};

Brightest brightestOf(const Array& image, const std::vector<bool>& dead) {
    constexpr Index mostRows = 64;
    std::vector<float> values = image.values();
    for (std::size_t k = 0; k < dead.size(); ++k)
        if (dead[k]) values[k] = 0;
    Brightest found{std::ranges::max(values)};
    if (const auto count = std::ranges::count(values, found.value); count >= 4)
        found.share = 1.0 * count / values.size();
    const Shape shape = image.shape();
    for (const Index row : align::evenlySpread(shape.rows, mostRows))
        std::copy_n(&values[row * shape.columns], shape.columns, std::back_inserter(found.rows));
    return found;
}

std::optional<Finding> findSaturation(const OpenedJob& job, Progress& progress) {
    constexpr double leastShare = 1e-3;
    Preparation preparation = job.source.preparation;
    if (preparation.values != FrameValues::intensity || !preparation.fullScale) return {};
    const Framing crop = preparation.framing.ofReferences();
    const std::vector<Index> views = spreadViews(job.resolved.selection.views, 6);
    preparation.corrections = {};
    preparation.framing = crop;
    const PreparedScan scan(job.source.stored, preparation, progress);
    std::vector<Array> images;
    images.reserve(views.size() + 1);
    for (const Index view : views) images.push_back(scan.raw().planes({view, view + 1}));
    if (preparation.flat.images) images.push_back(framed(preparation.flat.images, crop).planes({0, 1}));
    const std::vector<bool> dead = scan.alwaysDead();
    std::vector<Brightest> all(images.size());
    forEachInOrder(std::ssize(images), progress, [&](Index k) { all[k] = brightestOf(images[k], dead); });
    const float most = std::ranges::max_element(all, {}, &Brightest::value)->value;
    // The details of one view may pass for noise by chance, so all are judged together.
    std::vector<float> rows;
    for (const Brightest& each : all) std::ranges::copy(each.rows, std::back_inserter(rows));
    const auto clipped = std::ranges::find_if(all, [&](const Brightest& each) {
        return each.share >= leastShare &&
               (isCeiling(each.value, preparation.fullScale) || (each.value == most && pilesUp(rows, most)));
    });
    if (clipped == all.end()) return {};
    const std::size_t first = clipped - all.begin();
    const Index view = first < views.size() ? views[first] : -1;
    return Finding{
        "saturation",
        fmt::format("{:.1f}% of {} is saturated, at the detector's limit of {}, so values come out wrong and "
                    "thin parts of the sample are lost.",
                    100 * clipped->share, view < 0 ? "the flat field" : fmt::format("projection {}", view),
                    clipped->value),
        "Scan again with a shorter exposure or a weaker beam.",
        {},
        view};
}

bool applies(const Inquiry& inquiry) {
    return inquiry.opened.resolved.estimates() && !inquiry.placedByCaller();
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    Estimation made;
    if (auto finding = findSaturation(inquiry.opened, progress)) made.findings.push_back(std::move(*finding));
    return made;
}

}  // namespace

const Estimator estimator::faults{.applies = applies, .estimate = estimate};

}  // namespace tomodesk
