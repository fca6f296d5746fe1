#include "engine/align/arc_search.hpp"

#include <algorithm>
#include <cmath>

#include "engine/align/axis_fit.hpp"
#include "engine/align/axis_search.hpp"
#include "engine/align/closing_view.hpp"
#include "engine/align/reduced_views.hpp"
#include "engine/align/shadow_swing.hpp"
#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"

namespace tomodesk {
namespace {

using namespace align;

constexpr Index mostNodes = 256, mostColumns = 128, leastColumns = 24, fewestViews = 12;
constexpr Index roughPairs = 8, finePairs = 32;
constexpr double mostMismatch = 0.35, mostTurns = 1.15, leastSignificance = 5;

/// Four bands of rows about the central one, where opposite rays of a cone nearly coincide.
std::vector<Range> bandsOf(const CircularScan& scan) {
    const Index count = std::min<Index>(scan.rows, 4);
    const Index pitch = std::max<Index>(scan.rows / (scan.beam == Beam::cone ? 8 : 5), 1),
                height = std::min<Index>(pitch, 8);
    const Index span = (count - 1) * pitch + height;
    const Index first = std::clamp<Index>(
        std::llround(scan.centerRow.value_or(0.5 * (scan.rows - 1)) - 0.5 * (span - 1)), 0, scan.rows - span);
    std::vector<Range> bands(count);
    for (Index k = 0; k < count; ++k) bands[k] = Range{0, height}.shifted(first + k * pitch);
    return bands;
}

/// The scan at even steps, which are called nodes. A lag is the number of nodes in half a turn.
class Sinograms {
public:
    Sinograms(ReducedViews views, const CircularScan& scan) : views_(std::move(views)) {
        const Spacing& columns = views_.layout.columns;
        for (Index k = 0; k < columns.count; ++k) {
            const double slope = (columns.at(k) - 0.5 * (scan.columns - 1)) * scan.pixelWidth / scan.sourceDetector;
            const double angle = scan.detector == DetectorShape::flat ? std::atan(slope) : slope;
            fan_.push_back(scan.beam == Beam::parallel ? 0 : angle / std::numbers::pi);
        }
    }

    const ReducedViews& views() const { return views_; }
    double last() const { return std::ssize(views_.images) - 1.0; }
    bool diverges() const { return fan_.back() != 0; }

    /// Of the better direction of rotation, with the centre fitted. 1 if no rays are that far apart.
    double mismatch(double lag, Progress& progress) const {
        double least = 1;
        for (const int sense : senses()) {
            const MirrorPairs all = pairs(lag, sense, finePairs);
            if (const RoughAxis rough = search(all, progress); rough.significance > leastSignificance)
                least = std::min(least, fitAxis(all, rough.axis, false, progress).mismatch);
        }
        return least;
    }

    /// Quicker, and coarser.
    double roughMismatch(double lag, Progress& progress) const {
        double best = 0;
        for (const int sense : senses())
            best = std::max(best, search(pairs(lag, sense, roughPairs), progress).correlation);
        return (1 - best) / (1 + best);
    }

    /// Between views that are `lag` apart, as they are: what a true match comes near at a lag of 1.
    double unmirroredMismatch(Index lag, std::span<const Index> firsts, Progress& progress) const {
        MirrorPairs all{views_.layout, {}};
        for (const Index first : firsts)
            all.pairs.push_back({views_.images[first], mirrored(views_.images[first + lag])});
        const Spacing& columns = views_.layout.columns;
        return mismatchAt(all, {columns.at(0.5 * (columns.count - 1)), 0}, progress);
    }

    /// Between the first view and the last as they are, but for a shift.
    double mismatchOfEnds(Progress& progress) const {
        const MirrorPairs ends{views_.layout, {{views_.images.front(), mirrored(views_.images.back())}}};
        return fitAxis(ends, search(ends, progress).axis, false, progress).mismatch;
    }

private:
    std::vector<int> senses() const { return diverges() ? std::vector{1, -1} : std::vector{1}; }

    static RoughAxis search(const MirrorPairs& all, Progress& progress) {
        constexpr double upright = 0;
        return all.pairs.empty() ? RoughAxis() : searchAxis(all, {&upright, 1}, progress);
    }

    /// The parallel rays of one heading; `perFan` is the lag, with the sign of the rotation.
    Image parallelView(double heading, double perFan) const {
        Image image(views_.layout.columns.count, views_.layout.rows.count);
        for (Index column = 0; column < image.columns; ++column) {
            const double node = heading + perFan * fan_[column];
            if (node < 0 || node > last() + 1e-9) continue;
            const auto before = static_cast<Index>(std::min(node, last() - 1));
            const Image &from = views_.images[before], &to = views_.images[before + 1];
            for (Index row = 0; row < image.rows; ++row)
                image.row(row)[column] =
                    from.row(row)[column] + (node - before) * (to.row(row)[column] - from.row(row)[column]);
        }
        return image;
    }

    /// The headings fall anywhere between nodes, so that interpolation takes as much noise from each lag.
    MirrorPairs pairs(double lag, int sense, Index most) const {
        const double margin = 0.5 * fan_.back() * lag, room = last() - lag + 2 * margin;
        MirrorPairs all{views_.layout, {}};
        const Index count = room < -1e-9 ? 0 : std::min(most, static_cast<Index>(room) + 1);
        for (Index k = 0; k < count; ++k) {
            const double heading =
                std::max(room, 0.0) * (k + std::fmod((k + 1) * std::numbers::phi, 1)) / count - margin;
            all.pairs.push_back({parallelView(heading, sense * lag), parallelView(heading + lag, sense * lag)});
        }
        return all;
    }

    ReducedViews views_;
    /// Each column's angle from the central ray, in half turns.
    std::vector<double> fan_;
};

/// The number with the fewest digits that is within this share of `value`.
double roundest(double value, double share) {
    for (double unit = std::pow(10, std::floor(std::log10(value)));; unit /= 10)
        for (const double grain : {unit, unit / 2, unit / 4})
            if (const double round = std::round(value / grain) / (1 / grain); std::abs(round - value) <= share * value)
                return round;
}

class Search {
public:
    Search(const Array& integrals, std::span<const Index> views, const CircularScan& scan, Progress& progress)
        : sinograms_(readNodes(integrals, views, scan, progress), scan),
          viewsPerNode_((views.back() - views.front()) / sinograms_.last()),
          progress_(progress) {
        // Noise, and a long way between views, both blur the verdict less at a coarser scale.
        while ((neighbours_ = neighbourMismatch()) > 0.05 &&
               sinograms_.views().layout.columns.count >= 2 * leastColumns)
            sinograms_ = {sinograms_.views().halved(), scan};
    }

    double lagOf(double step) const { return 180 / step / viewsPerNode_; }
    double stepOf(double lag) const { return 180 / lag / viewsPerNode_; }
    /// A half turn ends a step early, and is judged by its two ends.
    double mismatch(double lag) const {
        const double last = sinograms_.last();
        return sinograms_.mismatch(lag > last && lag < last + 2.01 / viewsPerNode_ ? last : lag, progress_);
    }
    /// No worse than a true lag could give.
    bool fits(double mismatch) const { return mismatch < std::min(1.3 * neighbours_ + 0.003, mostMismatch); }
    bool nearlyFits(double mismatch) const { return mismatch < std::min(2 * neighbours_ + 0.05, mostMismatch); }

    /// Views that mirror each other at this lag with this `mismatch` also match as they are, as those of a cube do.
    bool areCopies(double lag, double mismatch) const {
        const auto whole = static_cast<Index>(std::round(lag));
        const std::vector<Index> firsts = evenlySpread(static_cast<Index>(sinograms_.last()) + 1 - whole, finePairs);
        return sinograms_.unmirroredMismatch(whole, firsts, progress_) < 1.5 * std::max(mismatch, neighbours_) + 0.002;
    }

    /// Many views are mirror images at this lag and no other.
    bool standsOut(double lag, double least) const {
        const double clearly = 1.5 * least + 0.002;
        return mismatch(0.8 * lag) > clearly && mismatch(1.2 * lag) > clearly && !areCopies(lag, least);
    }

    /// Whether the `best` mismatch, at `lag`, is evidence enough against the expected step and its mismatch.
    bool overrules(double lag, double best, double expectedStep, double expected, Index viewCount) const {
        const double arc = stepOf(lag) * viewCount;
        const bool fewPairs = lag > 0.8 * sinograms_.last();
        // Less than half a turn has no rays to contradict it, and a few of its views may mirror each other by chance.
        if (expectedStep * (viewCount + 2) < 180) return fits(best) && !fewPairs;
        const bool contradicted = expected > 2.5 * neighbours_ + 0.01;
        if (fewPairs ? !contradicted : expected < 5 * neighbours_ + 0.02 && areCopies(lag, best)) return false;
        // The ends of a full turn are copies, and nearly mirror images too if the sample is nearly symmetric.
        if (fewPairs && (best > 3 * neighbours_ + 0.01 || sinograms_.mismatchOfEnds(progress_) < best)) return false;
        // A sample that moved fits no arc well, and some other one a little better than its own.
        const bool usual = std::abs(std::remainder(arc, 180)) < 3 + 1.5 * stepOf(lag);
        return nearlyFits(best) && best < (fits(best) || usual ? 0.6 : 0.3) * expected;
    }

    /// The best of all lags, unless others do about as well.
    std::optional<double> bestLag() const {
        constexpr double ratio = 1.012;
        std::vector<double> lags;
        for (double lag = sinograms_.last(); lag > sinograms_.last() / (2 * mostTurns); lag /= ratio)
            lags.push_back(lag);
        std::vector<double> rough(lags.size());
        forEachInOrder(std::ssize(lags), progress_,
                       [&](Index k) { rough[k] = sinograms_.roughMismatch(lags[k], progress_); });
        const auto best = std::ranges::min_element(rough);
        if (*best > 0.7 * median(rough)) return {};
        const double near = lags[best - rough.begin()];
        double low = near / std::pow(ratio, 3), high = std::min(near * std::pow(ratio, 3), sinograms_.last());
        double inner = high - (high - low) / std::numbers::phi, atInner = mismatch(inner);
        // Golden sections, with `low` and `high` in either order.
        while (std::abs(high - low) > 1e-3 * inner) {
            const double probe = low + high - inner, atProbe = mismatch(probe);
            if ((probe - inner) * (high - low) < 0) std::swap(low, high);
            if (atProbe < atInner) {
                low = std::exchange(inner, probe);
                atInner = atProbe;
            } else {
                high = probe;
            }
        }
        return inner;
    }

private:
    static ReducedViews readNodes(const Array& integrals, std::span<const Index> views, const CircularScan& scan,
                                  Progress& progress) {
        const Index count = std::ssize(views) > 1.5 * mostNodes ? mostNodes : std::ssize(views);
        std::vector<Index> planes;
        for (const Index offset : evenlySpread(views.back() - views.front() + 1, count))
            planes.push_back(std::ranges::lower_bound(views, views.front() + offset) - views.begin());
        return ReducedViews::read(integrals, planes, bandsOf(scan), ceilDiv(scan.columns, mostColumns), progress);
    }

    double neighbourMismatch() const {
        const auto count = static_cast<Index>(sinograms_.last());
        return std::max(sinograms_.unmirroredMismatch(1, evenlySpread(count, finePairs), progress_),
                        sinograms_.unmirroredMismatch(1, evenlySpread(count, 2), progress_));
    }

    Sinograms sinograms_;
    double viewsPerNode_, neighbours_ = 1;
    Progress& progress_;
};

/// To about a view in a turn.
FoundArc roughArc(const Search& search, Index viewCount, double expectedStep) {
    const double expected = search.mismatch(search.lagOf(expectedStep)), fullStep = 360.0 / viewCount;
    // The ends of a full turn may mirror each other by chance, and pass for those of a half turn.
    if (std::abs(expectedStep / fullStep - 1) > 0.2) {
        const double lag = search.lagOf(360 / (viewCount - 0.5)), full = search.mismatch(lag);
        if (search.fits(full) && search.standsOut(lag, full)) return {fullStep, false, true, full};
    }
    if (search.fits(expected)) return {expectedStep, true, true, expected};
    if (const auto lag = search.bestLag()) {
        const double best = search.mismatch(*lag);
        if (search.overrules(*lag, best, expectedStep, expected, viewCount))
            return {search.stepOf(*lag), false, search.fits(best), best};
    }
    if (search.nearlyFits(expected)) return {expectedStep, true, false, expected};
    return {.mismatch = expected};
}

}  // namespace

FoundArc findArc(const Array& integrals, std::span<const Index> views, Index viewCount, const CircularScan& scan,
                 double expectedStep, bool exactly, Progress& progress) {
    if (std::ssize(views) < fewestViews || scan.columns < leastColumns || isFeatureless(integrals, progress)) return {};
    FoundArc arc = roughArc(Search(integrals, views, scan, progress), viewCount, expectedStep);
    if (!arc.step) return arc;
    const auto near = [&](double step, double share) {
        return std::abs(*arc.step / step - 1) < share + 1.5 / viewCount;
    };
    arc.asExpected = near(expectedStep, 0.01);
    for (const double turn : {180, 360}) {
        // Few pairs tell the lag of a half turn.
        if (!near(turn / (viewCount - 0.5), turn == 180 ? 0.02 : 0.004)) continue;
        const bool closes = exactly && (turn == 360 || scan.beam == Beam::parallel) && views.front() == 0 &&
                            views[2] == 2 && views[views.size() - 3] == viewCount - 3 &&
                            lastViewRepeatsFirst(integrals, turn == 180, turn / viewCount, progress);
        arc.step = turn / (viewCount - (closes ? 1 : 0));
        return arc;
    }
    arc.step = roundest(*arc.step, 0.003);
    return arc;
}

}  // namespace tomodesk
