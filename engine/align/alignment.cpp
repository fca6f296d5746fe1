#include "engine/align/alignment.hpp"

#include <algorithm>

#include "engine/align/axis_search.hpp"
#include "engine/align/helix_search.hpp"
#include "engine/align/opposite_rays.hpp"
#include "engine/align/shadow_swing.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using namespace align;

constexpr Index leastColumns = 24, searchColumns = 256, bandRows = 64;
/// In degrees: how far from the scan's tilt the search looks, and the uncertainty above which a tilt is of no use.
constexpr int tiltReach = 5;
constexpr double vaguestTilt = 0.25;
constexpr double leastScore = 0.4, leastSignificance = 5, mostMismatch = 0.35;

/// The pairs at ever coarser scales, and the axis at the coarsest.
struct Attempt {
    std::vector<MirrorPairs> scales;
    RoughAxis rough;
    AxisFit fit;

    bool convincing() const {
        return rough.score >= leastScore && rough.significance >= leastSignificance && fit.mismatch < mostMismatch;
    }
};

std::vector<MirrorPairs> scalesOf(MirrorPairs pairs, Index mostColumns) {
    std::vector<MirrorPairs> scales;
    scales.push_back(std::move(pairs));
    while (scales.back().layout.columns.count > mostColumns) scales.push_back(scales.back().halved());
    return scales;
}

/// One look at some rows of the scan.
class Look {
public:
    Look(const Array& integrals, const CircularScan& scan, Range rows, bool freeTilt, Progress& progress)
        : scan_(scan),
          rays_(integrals, scan, rows, freeTilt ? 96 : 32),
          // A detector that is upside down mirrors about the same line.
          givenTilt_(rows.size() < leastRowsForTilt ? 0 : std::remainder(scan.tilt, 180) * degree),
          freeTilt_(freeTilt),
          progress_(progress) {}

    bool thinned() const { return rays_.thinned(); }

    Alignment result() {
        if (rays_.empty()) return {.doubt = "the angular coverage is too small: no ray is measured from both sides"};
        Alignment found;
        Attempt best = attempt(1, searchColumns);
        // Noise hides the edges at a fine scale sooner than at a coarse one.
        while (best.rough.score < 1.5 * leastScore && columnsOf(best) >= 4 * leastColumns)
            best = attempt(1, columnsOf(best) / 2);
        // The narrow overlap of an offset detector shows only at a fine scale.
        if (!best.convincing() && !freeTilt_ && scan_.columns > searchColumns)
            if (Attempt finer = attempt(1, 4 * searchColumns); finer.convincing()) best = std::move(finer);
        if (scan_.beam != Beam::parallel) {
            Attempt reversed = attempt(-1, columnsOf(best));
            const auto beats = [](const Attempt& a, const Attempt& b) {
                return a.fit.mismatch < mostMismatch && a.fit.mismatch < 0.8 * b.fit.mismatch - 1e-3;
            };
            if (beats(best, reversed)) found.direction = Direction::confirmed;
            if (beats(reversed, best)) {
                found.direction = Direction::reversed;
                best = std::move(reversed);
            }
        }
        if (!best.convincing())
            return {
                .doubt =
                    "opposite projections don't mirror each other about any column; the sample may be too faint, or "
                    "the angles or the images' rotation wrong"};
        if (best.rough.ambiguous) return {.doubt = "opposite projections mirror each other about several columns"};

        const AxisFit fit = sharpened(best);
        if (!(fit.uncertainty.column <= std::max(1.0, scan_.columns / 1000.0)))
            return {.doubt = "the sample shows too few sharp edges from both sides"};
        found.center = {fit.axis.column, fit.uncertainty.column};
        // The few opposite rays of a short scan don't average out how they part in a cone.
        const auto [first, last] = ViewCircle(scan_.angles).arc();
        const double ofTilt =
            fit.uncertainty.tilt / degree * (scan_.beam == Beam::cone && last - first < 300 ? 1.5 : 1);
        const double turned = (fit.axis.tilt - givenTilt_) / degree;
        if (ofTilt <= vaguestTilt && std::abs(turned) < tiltReach + 0.2)
            found.tilt = {scan_.tilt + turned, ofTilt};
        else if (freeTilt_)
            found.doubt = "the sample shows too little detail at different heights";
        return found;
    }

private:
    static Index columnsOf(const Attempt& attempt) { return attempt.scales.back().layout.columns.count; }

    Attempt attempt(int sense, Index mostColumns) {
        Attempt made{scalesOf(rays_.pairs(0.5 * (scan_.columns - 1), sense, progress_), mostColumns)};
        std::vector<double> tilts{givenTilt_};
        for (int away = 1; freeTilt_ && away <= tiltReach; ++away)
            tilts.insert(tilts.end(), {givenTilt_ - away * degree, givenTilt_ + away * degree});
        made.rough = searchAxis(made.scales.back(), tilts, progress_);
        if (scan_.beam != Beam::parallel)
            made.scales = scalesOf(rays_.pairs(made.rough.axis.column, sense, progress_), mostColumns);
        made.fit = fitAxis(made.scales.back(), made.rough.axis, freeTilt_, progress_);
        return made;
    }

    /// Goes on to finer scales while they tell more.
    AxisFit sharpened(const Attempt& attempt) {
        AxisFit best = attempt.fit;
        for (auto scale = attempt.scales.rbegin() + 1; scale != attempt.scales.rend(); ++scale) {
            // Detail that moves by more than its size can't be extrapolated.
            if (4 * scale->layout.columns.step < rays_.seamWidth()) break;
            const AxisFit finer = fitAxis(*scale, best.axis, freeTilt_, progress_);
            if (!(finer.uncertainty.column < 1.3 * best.uncertainty.column)) break;
            best.axis.column = finer.axis.column;
            best.uncertainty.column = finer.uncertainty.column;
            if (finer.uncertainty.tilt < 1.3 * best.uncertainty.tilt) {
                best.axis.tilt = finer.axis.tilt;
                best.uncertainty.tilt = finer.uncertainty.tilt;
            }
        }
        return best;
    }

    const CircularScan& scan_;
    OppositeRays rays_;
    double givenTilt_;
    bool freeTilt_;
    Progress& progress_;
};

std::string whyImpossible(const CircularScan& scan) {
    if (scan.axisTilt != 0) return "laminography has no opposite rays";
    if (std::abs(std::remainder(scan.tilt, 180)) > 30) return "the axis must run up the frames, within 30 degrees";
    if (scan.columns < leastColumns) return fmt::format("it takes at least {} columns", leastColumns);
    return {};
}

/// The rows nearest to the central one, where a cone beam's opposite rays coincide and a wrong tilt matters least.
Range centralBand(const CircularScan& scan) {
    const double rise = std::abs(std::tan(scan.tilt * degree)) * scan.columns * scan.pixelWidth / scan.pixelHeight;
    const Index count = std::min(scan.rows, bandRows + static_cast<Index>(rise));
    const Index first = std::clamp<Index>(
        std::llround(scan.centerRow.value_or(0.5 * (scan.rows - 1)) - 0.5 * (count - 1)), 0, scan.rows - count);
    return {first, first + count};
}

Alignment findCenter(const Array& integrals, const CircularScan& scan, Progress& progress) {
    const Range band = centralBand(scan), all{0, scan.rows};
    const Alignment found = Look(integrals, scan, band, false, progress).result();
    return found.center || band == all ? found : Look(integrals, scan, all, false, progress).result();
}

}  // namespace

Alignment findMirrorAxis(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress) {
    if (sought == Sought::center) return findCenter(integrals, scan, progress);

    Alignment both{.doubt = fmt::format("it takes at least {} rows", leastRowsForTilt)};
    if (scan.rows >= leastRowsForTilt) {
        Look look(integrals, scan, {0, scan.rows}, true, progress);
        both = look.result();
        if (both.tilt && !look.thinned()) return both;
    }
    CircularScan tilted = scan;
    if (both.tilt) tilted.tilt = both.tilt->value;
    Alignment closer = findCenter(integrals, tilted, progress);
    if (both.tilt && !(closer.center && closer.center->uncertainty < both.center->uncertainty)) return both;
    if (!closer.center) return closer;
    closer.tilt = both.tilt;
    closer.doubt = both.doubt;
    return closer;
}

Alignment findAlignment(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress) {
    require(integrals.shape() == Shape{scan.columns, scan.rows, std::ssize(scan.angles)}, "the scan fits its frames");
    if (std::string reason = whyImpossible(scan); !reason.empty())
        return {.doubt = std::move(reason), .featureless = scan.columns < leastColumns};
    // How many looks and steps it takes is not known beforehand.
    const Progress::Part unmeasured(progress, 0, 0);
    if (scan.helicalPitch != 0) return alignHelix(integrals, scan, sought, progress);
    Alignment found = findMirrorAxis(integrals, scan, sought, progress);
    // Far apart, views can't be interpolated, and may mirror each other about a wrong column.
    constexpr double widestStep = 8;
    if (found.center && ViewCircle(scan.angles).step() <= widestStep) return found;
    found.featureless = !found.center && isFeatureless(integrals, progress);
    const auto swing = found.featureless ? std::nullopt : centerOfSwing(integrals, scan, progress);
    if (swing && (!found.center || std::abs(found.center->value - swing->value) > 3 * swing->uncertainty))
        return {.center = swing,
                .doubt = found.center ? "the projections are too far apart" : found.doubt,
                .byCentroids = true};
    return found;
}

}  // namespace tomodesk
