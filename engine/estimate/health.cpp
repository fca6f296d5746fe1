#include "engine/estimate/health.hpp"

#include <algorithm>
#include <numbers>

#include "engine/estimate/estimator.hpp"
#include "engine/estimate/metal/metal.hpp"
#include "engine/estimate/movement.hpp"
#include "engine/methods/iterative/noise_model.hpp"
#include "engine/methods/iterative/region.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {
namespace {

void examineViewCount(const ResolvedJob& job, Health& health) {
    const Index views = job.geometry.viewCount(), columns = job.geometry.columns;
    if (views >= 0.4 * columns || job.iterative()) return;
    health.findings.push_back(
        remediable("few-views",
                   fmt::format("{} views are few for {} columns, so fbp gives streaks; full resolution takes {:.0f}.",
                               views, columns, std::numbers::pi / 2 * columns),
                   fmt::format("Use {} mbir, which needs fewer, or {} {}.", keys::algorithm, keys::bin,
                               std::min<Index>(job.selection.bin * ceilDiv(2 * columns, 5 * views), 64)),
                   keys::algorithm, "mbir"));
}

void examineCoverage(const ResolvedJob& job, Health& health) {
    if (job.iterative()) return;
    Progress planning;
    try {
        planFbp(job.geometry, {}, planning);
    } catch (const InputError&) {
        health.gaps.emplace_back("Angular coverage was not checked: the views don't lie on a circle about the z axis.");
    }
    for (const std::string& warning : planning.warnings())
        if (warning.find("coverage") != std::string::npos)
            health.findings.push_back({"coverage",
                                       warning.substr(0, warning.find(". ") + 1),
                                       fmt::format("Check {} and {}. If they are right, use {} mbir.", keys::angles,
                                                   keys::center, keys::algorithm),
                                       keys::angles,
                                       -1,
                                       {{keys::algorithm, "mbir"}}});
}

void examineDeadPixels(const OpenedJob& job, Health& health, Progress& progress) {
    Preparation preparation = job.source.plain().preparation;
    preparation.framing.bin = 1;
    preparation.framing.views = spreadViews(job.resolved.selection.views, 4);
    Progress unheard({}, &progress);
    const PreparedScan sample(job.source.stored, preparation, unheard);
    sample.load(unheard);
    const Index each = ceilDiv(sample.deadPixels(), sample.shape().planes);
    if (each == 0) return;
    health.findings.push_back(
        {.kind = "dead-pixels",
         .problem = fmt::format("About {} of each frame's {} pixels {} dead, and filled in from neighbors.", each,
                                sample.shape().planeSize(), each == 1 ? "is" : "are"),
         .advice = fmt::format("If rings remain, give {} auto.", keys::rings),
         .option = keys::rings,
         .mended = true});
}

void examineNoise(const OpenedJob& job, Health& health, Progress& progress) {
    // The noise of a ramp filter and linear interpolation, and the share of the sample's value that hides detail.
    constexpr double rampGain = 0.63, noisy = 0.25;
    if (job.resolved.iterative()) return;
    Preparation preparation = job.source.plain().preparation;
    preparation.framing.views = spreadViews(job.resolved.selection.views, 4);
    Progress unheard({}, &progress);
    const ScanNoise noise =
        estimateNoise({PreparedScan(job.source.stored, preparation, unheard).load(unheard)}, unheard);
    if (!(noise.typicalLevel > 0)) return;
    const Geometry& geometry = job.resolved.geometry;
    const double perPixel = noise.typicalLevel / (noise.covered * geometry.columns);
    const double share = rampGain * std::sqrt(noise.typicalVariance / viewsPerVoxel(geometry)) / perPixel;
    if (share < noisy) return;
    health.findings.push_back(remediable(
        "noise",
        fmt::format("With the ramp filter, the noise in a slice is about {:.0f}% of the sample's value.", 100 * share),
        fmt::format("Use {} mbir, or {} hann, which blurs.", keys::algorithm, keys::filter), keys::algorithm, "mbir"));
}

void examineMetal(const OpenedJob& job, Health& health, Progress& progress) {
    try {
        if (auto finding = findMetal(job, progress)) health.findings.push_back(std::move(*finding));
    } catch (const InputError&) {
        health.gaps.emplace_back("Metal was not checked: that takes a scan that fbp can reconstruct.");
    }
}

}  // namespace

void examine(const OpenedJob& job, Health& health, Progress& progress) {
    health.findings = job.resolved.findings;
    if (health.framesChecked && !job.resolved.estimates()) {
        health.framesChecked = false;
        health.gaps.emplace_back(fmt::format("The frames were not checked, since {} is off.", keys::estimate));
    }
    if (health.framesChecked) {
        progress.beginStage("check");
        examineDeadPixels(job, health, progress);
        examineMetal(job, health, progress);
        examineNoise(job, health, progress);
        if (!movementShows(job.resolved))
            health.gaps.emplace_back(
                "Movement was not checked: the last view does not come back to the first one's place.");
    }
    examineViewCount(job.resolved, health);
    examineCoverage(job.resolved, health);
}

}  // namespace tomodesk
