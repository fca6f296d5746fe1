#include "engine/job/health/examine.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

#include "engine/operator/fbp_plan.hpp"

namespace tomodesk {
namespace {

/// How many whole frames are looked at.
constexpr Index sampledViews = 8;

std::optional<Finding> examineViewCount(const ResolvedJob& job) {
    const Index views = job.geometry.viewCount(), columns = job.geometry.columns;
    if (views >= 0.4 * columns) return {};
    return Finding{"few-views",
                   fmt::format("{} views are few for {} columns, so fbp gives streaks; full resolution takes {:.0f}.",
                               views, columns, std::numbers::pi / 2 * columns),
                   fmt::format("Use --algorithm tv, which needs fewer, or --bin {}.",
                               std::min<Index>(job.selection.bin * ceilDiv(2 * columns, 5 * views), 64)),
                   "algorithm"};
}

std::optional<Finding> examineCoverage(const ResolvedJob& job, Progress& progress) {
    Progress planning;
    try {
        planFbp(job.geometry, {}, planning);
    } catch (const InputError&) {
        progress.warn("Angular coverage was not checked: the views don't lie on a circle about the z axis.");
    }
    for (const std::string& warning : planning.warnings())
        if (warning.find("coverage") != std::string::npos)
            return Finding{"coverage", warning.substr(0, warning.find(". ") + 1),
                           "Check --angles and --center. If they are right, use --algorithm tv or sirt.", "angles"};
    return {};
}

/// A detector of 12 or 14 bits clips below the largest value of its file's type.
bool isCeiling(float value, std::optional<double> fullScale) {
    return value == fullScale ||
           (fullScale && value >= 1023 && std::has_single_bit(static_cast<std::uint64_t>(value) + 1));
}

std::optional<Finding> examineSaturation(const OpenedJob& job, const Array& frames, std::span<const Index> views) {
    constexpr double leastShare = 1e-3;
    const Preparation& preparation = job.source.preparation;
    if (preparation.values != FrameValues::intensity) return {};
    const auto examineImage = [&](const Array& image, const std::string& name, Index view) -> std::optional<Finding> {
        const std::vector<float> values = image.values();
        const float most = std::ranges::max(values);
        const double share = 1.0 * std::ranges::count(values, most) / values.size();
        if (!isCeiling(most, job.source.fullScale) || share < leastShare || share * values.size() < 4) return {};
        return Finding{
            "saturation",
            fmt::format("{:.1f}% of {} is at the detector's limit, {}, so thin parts of the sample are lost.",
                        100 * share, name, most),
            "Scan again with a shorter exposure or a weaker beam. If only air is clipped, the inside is "
            "still right.",
            "", view};
    };
    for (Index plane = 0; plane < frames.shape().planes; ++plane)
        if (auto found =
                examineImage(frames.planes({plane, plane + 1}), fmt::format("view {}", views[plane]), views[plane]))
            return found;
    if (!preparation.flat.images) return {};
    const Framing crop = preparation.framing.ofReferences();
    return examineImage(framed(preparation.flat.images, crop).planes({0, 1}), "the flat", -1);
}

std::optional<Finding> examineWidth(const ResolvedJob& job, const Array& integrals, std::span<const Index> views) {
    const Shape shape = integrals.shape();
    const Index edge = ceilDiv(shape.columns, 100);
    // The near side of an offset detector lies in the sample by design.
    const double axis = job.circular ? job.number("center") - job.selection.columns.begin : 0.5 * shape.columns;
    const bool watched[] = {axis > 0.4 * shape.columns, axis < 0.6 * shape.columns};
    Index shown = -1, count = 0;
    for (Index plane = 0; plane < shape.planes; ++plane) {
        const std::vector<float> frame = integrals.planes({plane, plane + 1}).values();
        const Range rows{shape.rows / 3, shape.rows - shape.rows / 3};
        std::vector<double> profile(shape.columns);
        for (Index k = rows.begin * shape.columns; k < rows.end * shape.columns; ++k)
            profile[k % shape.columns] += frame[k] / static_cast<double>(rows.size());
        const double shadow = std::max(0.05, 0.25 * std::ranges::max(profile)) * edge;
        if ((watched[0] && std::accumulate(profile.begin(), profile.begin() + edge, 0.0) > shadow) ||
            (watched[1] && std::accumulate(profile.end() - edge, profile.end(), 0.0) > shadow))
            shown = views[plane], ++count;
    }
    if (count == 0) return {};
    return Finding{
        "truncation",
        fmt::format("The sample reaches past a side of the frames in {} of {} views looked at, which gives a "
                    "bright rim and values that are too high.",
                    count, shape.planes),
        "For fbp, give --edge-padding 0.5; for the others, a --size that holds the whole sample. If the detector is "
        "offset, give --center. If the sides show air, the flat is too bright.",
        "edge-padding", shown};
}

std::optional<Finding> examineDeadPixels(const PreparedScan& sample) {
    const Index each = ceilDiv(sample.deadPixels(), sample.shape().planes);
    if (each == 0) return {};
    return Finding{"dead-pixels",
                   fmt::format("About {} of each frame's {} pixels {} dead: at or below the dark level, or not finite.",
                               each, sample.shape().planeSize(), each == 1 ? "is" : "are"),
                   "They are filled in from their neighbours. If rings remain, give --rings auto; if the sample itself "
                   "is that dark, scan again at a higher energy.",
                   "rings"};
}

}  // namespace

void examine(const OpenedJob& job, Health& health, Progress& progress) {
    progress.beginStage("check health");
    std::vector<Finding>& findings = health.findings;
    const auto note = [&](const std::optional<Finding>& finding) {
        if (finding) findings.push_back(*finding);
        progress.checkpoint();
    };
    try {
        std::vector<Index> blank, sound, sampled;
        findings = examineSequence(job, blank, progress);
        const std::vector<Index>& used = job.resolved.selection.views;
        for (Index plane = 0; plane < std::ssize(used); ++plane)
            if (!std::ranges::binary_search(blank, plane)) sound.push_back(used[plane]);
        const Index count = std::min(sampledViews, std::ssize(sound));
        for (Index k = 0; k < count; ++k) sampled.push_back(sound[k * std::ssize(sound) / count]);

        Preparation preparation = job.source.plain().preparation;
        const auto prepare = [&](const std::vector<Index>& views) {
            Progress unheard;  // a run says what there is to say of the flat
            preparation.framing.bin = 1, preparation.framing.views = views;
            return PreparedScan(job.source.stored, preparation, unheard);
        };
        const PreparedScan sample = prepare(sampled);
        note(examineSaturation(job, sample.raw(), sampled));
        note(examineWidth(job.resolved, sample.corrected(), sampled));
        note(examineDeadPixels(sample));
        note(examineMovement(job.resolved, prepare(sound).corrected(), sound, progress));
    } catch (const InputError& error) {
        progress.warn(fmt::format("The frames were not checked in full: {}", error.what()));
    }
    note(examineViewCount(job.resolved));
    note(examineCoverage(job.resolved, progress));
}

}  // namespace tomodesk
