#include "engine/align/matching/motion_search.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "engine/align/matching/least_squares.hpp"
#include "engine/align/matching/motion_start.hpp"
#include "engine/align/matching/tilt_axis.hpp"
#include "engine/align/matching/view_match.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/geometry/field.hpp"
#include "engine/operator/orbit.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::align {
namespace {

using Motion = std::vector<ViewMotion>;

constexpr Index leastColumnsForTurns = 48;
/// In degrees, for the turn that all views share.
constexpr double firstReach = 15, laterReach = 2;

/// In rows. FBP would take views that rise and fall further for a helix.
double mostDown(const Geometry& geometry) {
    return 0.12 * geometry.rows;
}

/// Motion as one vector in pixels, in which a turn counts as much as it moves the frame.
class Coordinates {
public:
    explicit Coordinates(const Geometry& geometry)
        : perDegree_(degree * std::hypot(geometry.columns, geometry.rows) / std::sqrt(12)),
          mostDown_(mostDown(geometry)) {
        for (const Vec3 way : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
            Vector& column = rigid_.emplace_back();
            for (const View& view : geometry.views) {
                const double upright = geometry.rows < leastRowsForTilt ? 0 : 1;
                column.insert(column.end(), {dot(way, view.u) / dot(view.u, view.u),
                                             upright * dot(way, view.v) / dot(view.v, view.v), 0});
            }
        }
        if (geometry.rows < leastRowsForTilt) rigid_.pop_back();
        for (const View& view : geometry.views)
            for (int term = 0; term < 3; ++term)
                turning_[term].insert(turning_[term].end(), {0, 0, term < 2 ? unit(view.source)[term] : 1});
    }

    /// Less the part that only moves or leans the whole sample, and with this mean turn in degrees.
    Vector of(const Motion& motion, double commonTurn = 0) const {
        Vector all;
        for (const ViewMotion& view : motion) all.insert(all.end(), {view.right, view.down, view.turn * perDegree_});
        const Vector factors = bestFactors(rigid_, all);
        for (std::size_t k = 0; k < factors.size(); ++k) addScaled(all, -factors[k], rigid_[k]);
        const Vector turns = bestFactors(turning_, all);
        for (int term = 0; term < 3; ++term) addScaled(all, -turns[term], turning_[term]);
        addScaled(all, commonTurn * perDegree_, turning_[2]);
        return all;
    }

    Motion motionAt(const Vector& all) const {
        Motion motion;
        for (std::size_t k = 0; k < all.size(); k += 3)
            motion.push_back({all[k], std::clamp(all[k + 1], -mostDown_, mostDown_), all[k + 2] / perDegree_});
        return motion;
    }

    /// The root mean square over the views.
    static double distance(Vector from, const Vector& to) {
        addScaled(from, -1, to);
        return std::sqrt(3 * std::inner_product(from.begin(), from.end(), from.begin(), 0.0) / from.size());
    }

private:
    double perDegree_, mostDown_;
    std::vector<Vector> rigid_;
    /// What leaning the sample in two ways does, and what a tilt of the axis in the frames does.
    std::array<Vector, 3> turning_;
};

/// What is known of the sample.
struct Sample {
    SampleExtent extent;
    /// Its views turn as well as shift.
    bool turns = false;
    /// Air is at 0 on both sides of it.
    bool inAir = false;
    /// Of a film that fills the frames, as a share of their width; else 0.
    double depth = 0;
};

/// Takes the level of the air out of the scan, or the background of a film.
Sample levelledSample(const ReducedScan& scan, const SampleExtent& extent, bool turns, Progress& progress) {
    constexpr double usualDepth = 0.25;
    Sample sample{extent, turns, extent.wide.width == 0 && levelAir(scan, progress)};
    if (turns && !sample.inAir) {
        sample.depth = usualDepth;
        removeBackground(scan, progress);
    }
    return sample;
}

/// In samples: by how much frames of a tall sample must be continued up and down, to cover what the others see.
Index rowsToAdd(const ReducedScan& scan, const Motion& motion, const SampleExtent& extent) {
    constexpr Index forMoreMotion = 3;
    if ((!extent.goesOnAbove && !extent.goesOnBelow) || scan.values.shape().rows < leastRowsForTilt) return 0;
    const auto [up, down] = std::ranges::minmax(motion, {}, &ViewMotion::down);
    return std::llround((down.down - up.down) / scan.reduction.rows) + forMoreMotion;
}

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
            const Sample& sample, Progress& progress)
        : scan_(scan),
          geometry_(geometry),
          rows_(Range{0, scan.values.shape().rows}.grown(rowsToAdd(scan, start, sample.extent))),
          continued_(taller(scan.values, -rows_.begin)),
          reprojector_(reprojectorFor(
              workspace, scan.reduction.of(rows_.begin < 0 ? geometry : withMotion(geometry, start)).withRows(rows_),
              sample)),
          volume_(reprojector_.newVolume()),
          computed_(workspace.offCard().allocate(scan.values.everyNthPlane(0, 2).shape())),
          rules_{sample.turns && scan.values.shape().columns >= leastColumnsForTurns,
                 length(geometry.views[0].v) * scan.reduction.rows /
                     (length(geometry.views[0].u) * scan.reduction.columns)},
          inAir_(sample.inAir),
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
            reprojector_.reconstruct(moved.everyNthView(1 - first, step).withRows(rows_),
                                     continued_.everyNthPlane(1 - first, step), volume_, progress_);
            if (inAir_) reprojector_.workspace().apply(Rescale{.bounds = {.low = 0}}, {volume_});
            reprojector_.project(matched, volume_, computed, progress_);
            forEachInOrder(matched.viewCount(), progress_, [&](Index k) {
                const Index view = first + 2 * k;
                matches[view] =
                    matchViews(detailOf(imageOf(scan_.values, view)), detailOf(imageOf(computed, k)), rules_);
                if (!moves) return;
                motion[view].right += matches[view].motion.right * scan_.reduction.columns;
                motion[view].down = std::clamp(motion[view].down + matches[view].motion.down * scan_.reduction.rows,
                                               -mostDown(geometry_), mostDown(geometry_));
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
    static Reprojector reprojectorFor(const Workspace& workspace, const Geometry& geometry, const Sample& sample) {
        return sample.depth > 0 ? Reprojector(workspace, geometry, {}).onSlab(sample.depth)
                                : Reprojector(workspace, geometry, sample.extent);
    }

    const ReducedScan& scan_;
    const Geometry& geometry_;
    /// Those that are reconstructed, and their values.
    Range rows_;
    Array continued_;
    Reprojector reprojector_;
    Array volume_, computed_;
    MatchRules rules_;
    bool inAir_;
    Progress progress_;
};

/// Goes from coarse copies of a scan to fine ones.
class Search {
public:
    Search(const Workspace& workspace, const Geometry& geometry, const Sample& sample, Progress& progress)
        : workspace_(workspace),
          geometry_(geometry),
          coordinates_(geometry),
          sample_(sample),
          progress_(progress),
          still_(geometry.viewCount()),
          fit_{still_} {}

    /// Takes up jumps that are too far for matching to follow.
    void start(const ReducedScan& coarse, const ReducedScan& finest) {
        if (const auto chained = chainedShifts(sample_.turns ? finest : coarse, progress_)) {
            const Motion start = coordinates_.motionAt(coordinates_.of(*chained));
            Matcher matcher = matcherFor(coarse, start, sample_);
            if (matcher.round(start, false).mismatch < matcher.round(still_, false).mismatch) fit_.motion = start;
        }
        // Over less than half a turn, matching can hardly tell where the axis is.
        if (!sample_.turns || !sample_.inAir) return;
        centerMasses(finest, DetectorAtAxis(geometry_).axis, fit_.motion, progress_);
        fit_.motion = coordinates_.motionAt(coordinates_.of(fit_.motion));
    }

    void improve(const ReducedScan& level, int mostRounds) {
        constexpr double settledSamples = 0.008, clearlyWorse = 1.1;
        if (sample_.turns) turnAll(level);
        if (sample_.depth > 0) findDepth(level);
        Matcher matcher = matcherFor(level, fit_.motion, sample_);
        Accelerator accelerator;
        Vector now = coordinates_.of(fit_.motion, commonTurn_), best = now;
        fit_.after = INFINITY;
        for (int round = 1; round <= mostRounds; ++round) {
            const Matcher::Round made = matcher.round(coordinates_.motionAt(now), true);
            // A copy that is too coarse for the sample's detail leads astray.
            if (made.mismatch > clearlyWorse * fit_.after) {
                now = best;
                break;
            }
            if (made.mismatch < fit_.after) best = now;
            fit_.after = std::min(fit_.after, made.mismatch);
            fit_.uncertainty = made.uncertainty;
            const Vector before = std::exchange(now, accelerator.next(now, coordinates_.of(made.motion, commonTurn_)));
            progress_.advance(1.0 * round / mostRounds);
            if (Coordinates::distance(before, now) < settledSamples * level.reduction.columns) break;
        }
        fit_.motion = coordinates_.motionAt(now);
    }

    MotionFit result(const ReducedScan& finest) {
        fit_.size = Coordinates::distance(coordinates_.of(fit_.motion, commonTurn_), coordinates_.of(still_));
        fit_.before = matcherFor(finest, fit_.motion, sample_).round(still_, false).mismatch;
        fit_.heldBack = std::ranges::count_if(
            fit_.motion, [&](ViewMotion view) { return std::abs(view.down) > 0.95 * mostDown(geometry_); });
        return fit_;
    }

private:
    Matcher matcherFor(const ReducedScan& level, const Motion& start, const Sample& sample) const {
        return {workspace_, level, geometry_, start, sample, progress_};
    }

    void turnAll(const ReducedScan& level) {
        if (level.values.shape().columns < leastColumnsForTurns) return;
        const double turn = findCommonTurn(level, withMotion(geometry_, fit_.motion), sample_.depth > 0,
                                           commonTurn_ == 0 ? firstReach : laterReach, progress_)
                                .degrees;
        const double cos = std::cos(turn * degree), sin = std::sin(turn * degree);
        for (ViewMotion& view : fit_.motion)
            view = {view.right * cos + view.down * sin, view.down * cos - view.right * sin, view.turn + turn};
        commonTurn_ += turn;
    }

    /// The thinner the slab that holds a film, the better each view follows from its neighbors.
    void findDepth(const ReducedScan& level) {
        double least = INFINITY;
        for (Sample trial = sample_; const double depth : {1.0, 0.5, 0.25, 0.125}) {
            trial.depth = depth;
            const double mismatch = matcherFor(level, fit_.motion, trial).round(fit_.motion, false).mismatch;
            if (mismatch < least) sample_ = trial;
            least = std::min(least, mismatch);
        }
    }

    const Workspace& workspace_;
    const Geometry& geometry_;
    Coordinates coordinates_;
    Sample sample_;
    Progress& progress_;
    Motion still_;
    MotionFit fit_;
    double commonTurn_ = 0;
};

}  // namespace

std::optional<double> findAxisTurn(const Workspace& workspace, const Array& integrals, const Geometry& geometry,
                                   const SampleExtent& extent, Progress& progress) {
    constexpr Index side = 256;
    const auto scan =
        ReducedScan::read(workspace, integrals, Reduction::toFit(integrals.shape(), side, side), progress);
    if (scan.values.shape().columns < leastColumnsForTurns) return {};
    const Sample sample = levelledSample(scan, extent, true, progress);
    const bool film = sample.depth > 0;
    const CommonTurn turn = findCommonTurn(scan, geometry, film, firstReach, progress);
    // It must move the edge of the frames by half a sample.
    const bool shows = std::abs(turn.degrees) * degree * scan.values.shape().columns > 1;
    if (!turn.clear || !shows) return {};
    if (!film) return turn.degrees;
    // Grains that enter and leave a film's strip change its sums, so its views must match their volume better too.
    constexpr double clearlyBetter = 0.9;
    const Motion still(geometry.viewCount()), turned(geometry.viewCount(), {0, 0, turn.degrees});
    Matcher matcher(workspace, scan, geometry, turned, sample, progress);
    if (matcher.round(turned, false).mismatch > clearlyBetter * matcher.round(still, false).mismatch) return {};
    return turn.degrees;
}

MotionFit findMotion(const Workspace& workspace, const Array& integrals, const Geometry& geometry,
                     const SampleExtent& extent, bool turns, Progress& progress) {
    constexpr Index mostColumns = 512, side = 256;
    constexpr int coarseRounds = 15, fineRounds = 5;
    constexpr double readingShare = 0.3;
    // Matching would stretch a helix at will.
    if (const Orbit orbit = orbitOf(geometry); orbit.travel > orbit.wobble)
        throw InputError("it needs a scan that stays at one height, which a helix doesn't");
    Sample sample;
    const std::vector<ReducedScan> levels = [&] {
        const Progress::Part part(progress, 0, readingShare);
        const auto finest =
            ReducedScan::read(workspace, integrals, Reduction::toFit(integrals.shape(), mostColumns, side), progress);
        sample = levelledSample(finest, extent, turns, progress);
        return finest.pyramid(workspace, (sample.depth > 0 ? 2 : 1) * leastColumnsForMotion, progress);
    }();
    Search search(workspace, geometry, sample, progress);
    const Index count = std::ssize(levels);
    search.start(levels[std::min<Index>(1, count - 1)], levels.back());
    for (Index k = 0; k < count; ++k) {
        const Progress::Part part(progress, std::lerp(readingShare, 1.0, 1.0 * k / count),
                                  std::lerp(readingShare, 1.0, (k + 1.0) / count));
        search.improve(levels[k], k > 0 && k + 1 == count ? fineRounds : coarseRounds);
    }
    // The turns and the axis's direction depend on each other.
    if (turns) search.improve(levels.back(), fineRounds);
    return search.result(levels.back());
}

}  // namespace tomodesk::align
