#include "engine/align/matching/motion_search.hpp"

#include <algorithm>
#include <fmt/format.h> //DEBUG
#include <numeric>

#include "engine/align/matching/least_squares.hpp"
#include "engine/align/matching/motion_start.hpp"
#include "engine/align/matching/view_match.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/geometry/field.hpp"

namespace tomodesk::align {
namespace {
double knob(const char* n, double d) { const char* v = getenv(n); return v ? atof(v) : d; } //DEBUG

using Motion = std::vector<ViewMotion>;

/// Motion as one vector in pixels, in which a turn counts as much as it moves the frame.
class Coordinates {
public:
    explicit Coordinates(const Geometry& geometry)
        : perDegree_(degree * std::hypot(geometry.columns, geometry.rows) / std::sqrt(12)), mostDown_(0.12 * geometry.rows) {
        for (const Vec3 way : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
            Vector& column = rigid_.emplace_back();
            for (const View& view : geometry.views) {
                const double upright = geometry.rows < leastRowsForTilt ? 0 : 1;
                column.insert(column.end(), {dot(way, view.u) / dot(view.u, view.u),
                                             upright * dot(way, view.v) / dot(view.v, view.v), 0});
            }
        }
        if (geometry.rows < leastRowsForTilt) rigid_.pop_back();
    }

    /// Less the part that only moves the whole sample.
    Vector of(const Motion& motion) const {
        Vector all;
        for (const ViewMotion& view : motion) all.insert(all.end(), {view.right, view.down, view.turn * perDegree_});
        const Vector factors = bestFactors(rigid_, all);
        for (std::size_t k = 0; k < factors.size(); ++k) addScaled(all, -factors[k], rigid_[k]);
        return all;
    }

    Motion motionAt(const Vector& all) const {
        Motion motion;
        for (std::size_t k = 0; k < all.size(); k += 3) motion.push_back({all[k], std::clamp(all[k + 1], -mostDown_, mostDown_), all[k + 2] / perDegree_});
        return motion;
    }

    /// The root mean square over the views.
    static double distance(Vector from, const Vector& to) {
        addScaled(from, -1, to);
        return std::sqrt(3 * std::inner_product(from.begin(), from.end(), from.begin(), 0.0) / from.size());
    }

private:
    double perDegree_;
    /// FBP would take views that rise and fall further for a helix.
    double mostDown_;
    std::vector<Vector> rigid_;
};

/// Matches the views of one reduced scan.
class Matcher {
public:
    struct Round {
        Motion motion;
        /// Of the motion that it started from.
        double mismatch = 0;
        /// In pixels.
        double uncertainty = 0;
    };

    /// The grid has room for the motion to `start` from.
    Matcher(const Workspace& workspace, const ReducedScan& scan, const Geometry& geometry, const Motion& start,
            const SampleExtent& extent, bool turns, bool inAir, Progress& progress)
        : scan_(scan),
          geometry_(geometry),
          reprojector_(workspace, scan.reduction.of(withMotion(geometry, start)), extent),
          volume_(reprojector_.newVolume()),
          computed_(workspace.offCard().allocate(scan.values.everyNthPlane(0, 2).shape())),
          rules_{turns, length(geometry.views[0].v) * scan.reduction.rows /
                            (length(geometry.views[0].u) * scan.reduction.columns)},
          inAir_(inAir),
          progress_({}, &progress) {}

    /// The even views are matched to the volume of the odd ones, and then the reverse, so that no view can confirm
    /// itself. With `moves`, the second half sees the first one's result.
    Round round(Motion motion, bool moves) {
        const Shape shape = scan_.values.shape();
        const Index step = 2 * std::max<Index>(shape.planes / (3 * shape.columns), 1);
        std::vector<ViewMatch> matches(shape.planes);
        for (const Index first : {0, 1}) {
            const Geometry moved = scan_.reduction.of(withMotion(geometry_, motion));
            const Geometry matched = moved.everyNthView(first, 2);
            const Array computed = computed_.planes({0, matched.viewCount()});
            reprojector_.reconstruct(moved.everyNthView(1 - first, step), scan_.values.everyNthPlane(1 - first, step),
                                     volume_, progress_);
            if (inAir_ && knob("POS", 1)) reprojector_.workspace().apply(Rescale{.bounds = {.low = 0}}, {volume_});
            reprojector_.project(matched, volume_, computed, progress_);
            forEachInOrder(matched.viewCount(), progress_, [&](Index k) {
                const Index view = first + 2 * k;
                matches[view] = matchViews(detailOf(imageOf(scan_.values, view)),
                                           detailOf(imageOf(computed, k)), rules_);
                if (!moves) return;
                motion[view].right += matches[view].motion.right * scan_.reduction.columns;
                motion[view].down += matches[view].motion.down * scan_.reduction.rows;
                motion[view].turn += matches[view].motion.turn;
            });
        }
        double mismatch = 0, energy = 0;
        Vector variances;
        for (const ViewMatch& match : matches) {
            mismatch += match.mismatch;
            energy += match.energy;
            variances.push_back(match.variance);
        }
        return {std::move(motion), energy > 0 ? mismatch / energy : 1,
                std::sqrt(median(variances)) * scan_.reduction.columns};
    }

private:
    const ReducedScan& scan_;
    const Geometry& geometry_;
    Reprojector reprojector_;
    Array volume_, computed_;
    MatchRules rules_;
    bool inAir_;
    Progress progress_;
};

}  // namespace

MotionFit findMotion(const Workspace& workspace, const Array& integrals, const Geometry& geometry,
                     const SampleExtent& extent, bool turns, Progress& progress) {
    constexpr Index mostColumns = 512, side = 256;
    const Index leastColumns = knob("LEAST", 24);
    constexpr double readingShare = 0.3;
    const double settled = knob("SETTLED", 0.005);
    bool inAir = false;
    const std::vector<ReducedScan> levels = [&] {
        const Progress::Part part(progress, 0, readingShare);
        const auto finest = ReducedScan::read(workspace, integrals, Reduction::toFit(integrals.shape(), mostColumns, side), progress);
        if (extent.wide.width == 0) inAir = levelAir(finest, progress);
        return finest.pyramid(workspace, leastColumns, progress);
    }();
    const Coordinates coordinates(geometry);
    const Motion still(geometry.viewCount());
    const auto matcherFor = [&](const ReducedScan& level, const Motion& start) {
        return Matcher(workspace, level, geometry, start, extent, turns && level.values.shape().columns >= 48, inAir, progress);
    };

    MotionFit fit{still};
    const ReducedScan& coarse = levels[std::min<std::size_t>(1, levels.size() - 1)];
    if (const auto chained = chainedShifts(coarse, progress)) {
        const Motion start = coordinates.motionAt(coordinates.of(*chained));
        Matcher matcher = matcherFor(coarse, start);
        const double with = matcher.round(start, false).mismatch, without = matcher.round(still, false).mismatch;
        if (getenv("DBG")) fmt::print(stderr, "chain {} {}\n", with, without); //DEBUG
        if (with < without) fit.motion = start;
    }
    // Over less than half a turn, matching can hardly tell where the axis is.
    if (turns && inAir && knob("COM", 1)) {
        centerMasses(levels.back(), DetectorAtAxis(geometry).axis, fit.motion, progress);
        fit.motion = coordinates.motionAt(coordinates.of(fit.motion));
    }
    if (getenv("DBG")) fmt::print(stderr, "inAir {}\n", inAir); //DEBUG
    for (Index k = 0; k < std::ssize(levels); ++k) {
        const ReducedScan& level = levels[k];
        const bool finest = k + 1 == std::ssize(levels);
        const int mostRounds = finest && k > 0 ? knob("FINE", 5) : knob("COARSE", 15);
        Matcher matcher = matcherFor(level, fit.motion);
        Accelerator accelerator;
        Vector now = coordinates.of(fit.motion);
        for (int round = 1; round <= mostRounds; ++round) {
            const Matcher::Round made = matcher.round(coordinates.motionAt(now), true);
            const Vector matched = coordinates.of(made.motion);
            const Vector next = knob("ACC", 1) ? accelerator.next(now, matched) : matched;
            const double step = Coordinates::distance(now, next);
            now = next;
            fit.after = made.mismatch;
            fit.uncertainty = made.uncertainty;
            if (getenv("DBG")) fmt::print(stderr, "level {} round {} mismatch {:.5f} step {:.4f} unc {:.4f} size {:.3f} mid {:.2f} {:.2f} end {:.2f} {:.2f}\n", level.values.shape().columns, round, made.mismatch, step, made.uncertainty, Coordinates::distance(now, coordinates.of(still)), now[now.size()/6*3], coordinates.motionAt(now)[now.size()/6].turn, now[0], coordinates.motionAt(now)[0].turn); //DEBUG
            progress.advance(std::lerp(readingShare, 1.0, (k + 1.0 * round / mostRounds) / levels.size()));
            if (step < settled * level.reduction.columns) break;
        }
        fit.motion = coordinates.motionAt(now);
        fit.size = Coordinates::distance(now, coordinates.of(still));
        if (finest) fit.before = matcher.round(still, false).mismatch;
    }
    return fit;
}

}  // namespace tomodesk::align
