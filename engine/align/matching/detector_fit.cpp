#include "engine/align/matching/detector_fit.hpp"

#include <algorithm>

#include "engine/align/matching/band_pass.hpp"
#include "engine/core/in_order.hpp"

namespace tomodesk::align {
namespace {

/// The detail of a measured view that the computed one lacks, at every other sample, away from the edges.
std::vector<float> residualOf(const Image& measured, Image computed) {
    // The variance, in square samples, by which reconstructing and projecting blur a view.
    constexpr float spread = 0.42f;
    constexpr Index margin = 3, reach = 3;
    const Image softer = blurred(measured);
    for (std::size_t k = 0; k < computed.values.size(); ++k)
        computed.values[k] = measured.values[k] + spread * (softer.values[k] - measured.values[k]) - computed.values[k];
    const Image detail = bandPassed(computed, reach);
    const Index rowMargin = detail.rows >= leastRowsForTilt ? std::max(margin, detail.rows / 16) : 0;
    std::vector<float> residual;
    for (Index row = rowMargin; row < detail.rows - rowMargin; row += 2)
        for (Index column = margin; column < detail.columns - margin; column += 2)
            residual.push_back(detail.row(row)[column]);
    return residual;
}

/// Compares a few views of one reduced scan with the projections of its volume.
class Comparison {
public:
    Comparison(const Workspace& workspace, const ReducedScan& level, const CircularScan& scan,
               const SampleExtent& extent, Progress& progress)
        : level_(level),
          step_(std::max<Index>(level.values.shape().planes / (2 * level.values.shape().columns), 1)),
          checkStep_(ceilDiv(level.values.shape().planes, checkedViews)),
          reprojector_(workspace, level.reduction.of(scan.geometry()), extent),
          volume_(reprojector_.newVolume()),
          computed_(workspace.offCard().allocate(level.values.everyNthPlane(0, checkStep_).shape())),
          progress_({}, &progress) {}

    FoundUnknowns fit(CircularScan& scan, std::span<const Unknown> unknowns, int mostRounds) {
        constexpr double probeSamples = 0.5;
        return fitUnknowns(scan, unknowns, probeSamples * level_.reduction.columns, mostRounds,
                           [&](const CircularScan& trial) {
                               std::vector<float> residuals = residualsOf(trial, level_.values);
                               std::ranges::transform(residuals, ownError_, residuals.begin(), std::minus());
                               return residuals;
                           });
    }

    /// The same with allowance for FBP's own error, which changes with the geometry.
    FoundUnknowns settle(CircularScan& scan, std::span<const Unknown> unknowns) {
        constexpr int mostRounds = 4;
        constexpr double settledSamples = 0.2;
        for (int round = 1;; ++round) {
            const CircularScan before = scan;
            allowForOwnError(scan);
            FoundUnknowns found = fit(scan, unknowns, 1);
            const auto stands = [&](Unknown unknown) {
                return std::abs(valueOf(scan, unknown) - valueOf(before, unknown)) <
                       settledSamples * level_.reduction.columns * changeOfOnePixel(scan, unknown);
            };
            if (round == mostRounds || std::ranges::all_of(unknowns, stands)) return found;
        }
    }

private:
    static constexpr Index checkedViews = 24;

    /// FBP is not exact, least of all in a wide cone, and the fit would bend the geometry to make up for that. So what
    /// it leaves of projections that fit this geometry perfectly is from now on taken off the residuals.
    void allowForOwnError(const CircularScan& scan) {
        const Geometry geometry = reconstruct(scan, level_.values);
        const Array perfect = reprojector_.workspace().offCard().allocate(level_.values.shape());
        reprojector_.project(geometry, volume_, perfect, progress_);
        ownError_ = residualsOf(scan, perfect);
    }

    Geometry reconstruct(const CircularScan& scan, const Array& stack) {
        Geometry geometry = level_.reduction.of(scan.geometry());
        reprojector_.follow(geometry);
        reprojector_.reconstruct(geometry.everyNthView(0, step_), stack.everyNthPlane(0, step_), volume_, progress_);
        // The cone's artifacts beyond the ends of the sample are negative, and would pull the central row.
        reprojector_.workspace().apply(Rescale{.bounds = {.low = 0}}, {volume_});
        return geometry;
    }

    std::vector<float> residualsOf(const CircularScan& scan, const Array& stack) {
        reprojector_.project(reconstruct(scan, stack).everyNthView(0, checkStep_), volume_, computed_, progress_);
        std::vector<std::vector<float>> views(computed_.shape().planes);
        forEachInOrder(std::ssize(views), progress_, [&](Index view) {
            views[view] = residualOf(imageOf(stack, view * checkStep_), imageOf(computed_, view));
        });
        std::vector<float> all;
        all.reserve(views.size() * views.front().size());
        // What all views share may be the detector's own pattern.
        const float share = 1.f / views.size();
        for (std::size_t k = 0; k < views.front().size(); ++k) {
            float steady = 0;
            for (const std::vector<float>& view : views) steady += share * view[k];
            for (const std::vector<float>& view : views) all.push_back(view[k] - steady);
        }
        return all;
    }

    const ReducedScan& level_;
    /// The volume is made from every so many views, and every so many are compared.
    Index step_, checkStep_;
    Reprojector reprojector_;
    Array volume_, computed_;
    std::vector<float> ownError_;
    Progress progress_;
};

}  // namespace

DetectorFit::DetectorFit(const Workspace& workspace, const Array& integrals, const SampleExtent& extent,
                         Progress& progress)
    : workspace_(workspace), extent_(extent) {
    constexpr Index mostColumns = 384, side = 224, leastColumns = 40;
    levels_ = ReducedScan::read(workspace, integrals, Reduction::toFit(integrals.shape(), mostColumns, side), progress)
                  .pyramid(workspace, leastColumns, progress);
    // Resampling blurs sharp frames, which would favor a detector that needs none.
    Progress unheard({}, &progress);
    for (const ReducedScan& level : levels_)
        forEachInOrder(level.values.shape().planes, unheard,
                       [&](Index view) { store(blurred(imageOf(level.values, view)), level.values, view); });
}

FoundUnknowns DetectorFit::search(CircularScan& scan, std::span<const Unknown> unknowns, Progress& progress) const {
    constexpr int firstRounds = 6;
    Comparison(workspace_, levels_.front(), scan, extent_, progress).fit(scan, unknowns, firstRounds);
    for (std::size_t k = 0; k + 1 < levels_.size(); ++k) {
        Comparison(workspace_, levels_[k], scan, extent_, progress).settle(scan, unknowns);
        progress.advance((k + 1.0) / (levels_.size() + 1));
    }
    return refine(scan, unknowns, progress);
}

FoundUnknowns DetectorFit::refine(CircularScan& scan, std::span<const Unknown> unknowns, Progress& progress) const {
    // In samples: what the estimates of known geometries are off by, beyond their noise.
    const auto leastError = [](Unknown unknown) { return unknown == Unknown::center ? 0.02 : 0.08; };
    // Noise steepens the slopes, so the fit overrates what a noisy scan shows.
    constexpr double caution = 2;
    FoundUnknowns found = Comparison(workspace_, levels_.back(), scan, extent_, progress).settle(scan, unknowns);
    for (auto& [unknown, estimate] : found)
        estimate.uncertainty =
            std::hypot(caution * estimate.uncertainty,
                       leastError(unknown) * levels_.back().reduction.columns * changeOfOnePixel(scan, unknown));
    return found;
}

}  // namespace tomodesk::align
