#include "engine/align/arc_search.hpp"

#include <algorithm>

#include "engine/align/closing_view.hpp"
#include "engine/align/golden_section.hpp"
#include "engine/align/shadow_swing.hpp"
#include "engine/align/sinograms.hpp"
#include "engine/core/in_order.hpp"

namespace tomodesk {
namespace {

using namespace align;

constexpr Index leastColumns = 24, fewestViews = 12, roughPairs = 12, finePairs = 32;
constexpr double mostMismatch = 0.35, mostTurns = 2.1;
/// The lags that are tried lie this factor apart. A dip is judged against those that are `flank` of them away.
constexpr double ratio = 1.02;
constexpr Index flank = 5;

/// The number with the fewest digits that is within this share of `value`.
double roundest(double value, double share) {
    for (double unit = std::pow(10, std::floor(std::log10(value)));; unit /= 10)
        for (const double grain : {unit, unit / 2, unit / 4})
            if (const double round = std::round(value / grain) / (1 / grain); std::abs(round - value) <= share * value)
                return round;
}

/// The true lag is a dip in the mismatch, or the very end of the scan if that is half a turn.
class Search {
public:
    Search(const Array& integrals, std::span<const Index> views, Index viewCount, const CircularScan& scan,
           Progress& progress)
        : sinograms_(Sinograms::read(integrals, views, scan, progress)),
          viewsPerNode_((views.back() - views.front()) / sinograms_.last()),
          viewCount_(viewCount),
          progress_(progress) {
        // Noise, and a long way between views, both blur the verdict less at a coarser scale.
        while ((neighbors_ = neighborMismatch()) > 0.05 && sinograms_.columns() >= 2 * leastColumns)
            sinograms_ = sinograms_.halved();
    }

    /// To about a view in a turn.
    FoundArc arc(double expectedStep) const {
        const double lag = 180 / expectedStep / viewsPerNode_, last = sinograms_.last();
        const bool atEnd = lag > last - 1 && lag < last + 2.01 / viewsPerNode_;
        // A half turn ends a step early, and is judged by its two ends.
        const double expected = mismatch(atEnd ? last : lag);
        const FoundArc asExpected{expectedStep, true, fits(expected), expected};
        if (lag < 0.9 * last && nearlyFits(expected) && isDip(lag, expected)) return asExpected;

        if (const auto dip = bestDip()) {
            const double best = mismatch(*dip);
            if (std::abs(*dip / lag - 1) < 0.01 && nearlyFits(expected)) return asExpected;
            if (overrules(*dip, best, lag, expected)) return {stepOf(*dip), false, fits(best), best};
        }
        const double ends = mismatch(last);
        const bool closes = nearlyFits(ends) && ends < 0.3 * mismatch(0.9 * last);
        if (atEnd ? closes || matchesNeighbors(expected) : fits(expected)) return asExpected;
        // The ends of a full turn are copies, and nearly mirror images too if the sample is nearly symmetric. Less than
        // half a turn has no rays to contradict it.
        if (closes && lag < last && ends < 3 * neighbors_ + 0.01 && ends < 0.4 * expected &&
            ends < sinograms_.mismatchOfEnds(progress_))
            return {stepOf(last), false, fits(ends), ends};
        return {.mismatch = expected};
    }

    /// Whether opposite views mirror each other clearly better at one step than at another.
    bool prefers(double step, double other) const {
        return mismatch(180 / step / viewsPerNode_) < 0.7 * mismatch(180 / other / viewsPerNode_);
    }

    /// Noise may hide that the two ends of a half turn mirror each other, but less so in the means of a few views.
    bool meansOfEndsMirror() {
        for (int round = 0; round < 3 && neighbors_ > 0.01 && sinograms_.last() >= 2 * fewestViews; ++round) {
            sinograms_ = sinograms_.withHalfTheViews();
            const double before = std::exchange(neighbors_, neighborMismatch());
            if (neighbors_ > before) break;
            if (matchesNeighbors(mismatch(sinograms_.last()))) return true;
        }
        return false;
    }

private:
    double stepOf(double lag) const { return 180 / lag / viewsPerNode_; }
    double mismatch(double lag) const { return sinograms_.mismatch(lag, finePairs, progress_); }
    double neighborMismatch() const {
        return std::max(sinograms_.unmirroredMismatch(1, finePairs, progress_),
                        sinograms_.unmirroredMismatch(1, 2, progress_));
    }

    /// These leave ever more room for what the model lacks, such as a tilt or the cone.
    bool matchesNeighbors(double found) const { return found < std::min(2 * neighbors_ + 3e-4, mostMismatch); }
    bool fits(double found) const { return found < std::min(1.5 * neighbors_ + 0.003, mostMismatch); }
    bool nearlyFits(double found) const { return found < std::min(2 * neighbors_ + 0.05, mostMismatch); }

    bool isDip(double lag, double least) const {
        const auto beside = [&](double factor) { return std::min(mismatch(lag * factor), mismatch(lag / factor)); };
        return beside(std::pow(ratio, flank)) > 1.3 * least && beside(1.012) > 0.9 * least;
    }

    /// Whether the `best` mismatch, at `dip`, is evidence enough against the `expected` one at `lag`.
    bool overrules(double dip, double best, double lag, double expected) const {
        if (!nearlyFits(best)) return false;
        const double last = sinograms_.last(), arc = stepOf(dip) * viewCount_;
        if (lag > last + 2.01 / viewsPerNode_) return fits(best) && dip < 0.8 * last;
        // Views of a cube repeat after a quarter turn, but its shadow keeps its width, as that of a plate doesn't.
        const bool repeats = sinograms_.unmirroredMismatch(std::llround(dip), finePairs, progress_) <
                             1.5 * std::max(best, neighbors_) + 1e-4;
        if (repeats && sinograms_.elongation() < 1.5 && expected < 5 * neighbors_ + 0.02) return false;
        // The ends of a full turn may mirror each other by chance, and pass for those of a half turn.
        if (lag > last - 1 && std::abs(arc - 360) < 3 + 1.5 * stepOf(dip) && fits(best)) return true;
        // A sample that moved fits no arc well, and some other one a little better than its own.
        return best < (fits(best) ? 0.6 : 0.3) * expected && expected > 1.5 * neighbors_;
    }

    /// The deepest, or one nearly as deep at a shorter lag, of which the longer is a multiple.
    std::optional<double> bestDip() const {
        const double last = sinograms_.last();
        const auto count = static_cast<Index>(std::log(2 * mostTurns) / std::log(ratio)) + flank;
        const auto lagAt = [&](double k) { return last / std::pow(ratio, k); };
        std::vector<double> curve(count);
        forEachInOrder(count, progress_,
                       [&](Index k) { curve[k] = sinograms_.mismatch(lagAt(k), roughPairs, progress_); });
        std::optional<Index> best;
        for (Index k = 2; k + flank < count; ++k) {
            const Index longer = std::max<Index>(k - flank, 0);
            const bool lowest = curve[k] <= *std::min_element(&curve[longer], &curve[k + flank]);
            const double rim = std::min(*std::max_element(&curve[longer], &curve[k]), curve[k + flank]);
            if (lowest && curve[k] < 0.65 * rim && (!best || curve[k] < 1.5 * curve[*best])) best = k;
        }
        if (!best) return {};
        return goldenSection(lagAt(*best + 1.5), lagAt(*best - 1.5), 1e-3 * lagAt(*best),
                             [&](double lag) { return mismatch(lag); });
    }

    Sinograms sinograms_;
    double viewsPerNode_, neighbors_ = 1;
    Index viewCount_;
    Progress& progress_;
};

}  // namespace

FoundArc findArc(const Array& integrals, std::span<const Index> views, Index viewCount, const CircularScan& scan,
                 double expectedStep, bool exactly, Progress& progress) {
    if (std::ssize(views) < fewestViews || scan.columns < leastColumns || isFeatureless(integrals, progress)) return {};
    Search search(integrals, views, viewCount, scan, progress);
    FoundArc arc = search.arc(expectedStep);
    if (!arc.step && std::abs(expectedStep * (views.back() - views.front() + 1) - 180) < expectedStep &&
        search.meansOfEndsMirror())
        arc.step = expectedStep;
    if (!arc.step) return arc;
    const auto near = [&](double step, double share) {
        return std::abs(*arc.step / step - 1) < share + 1.5 / viewCount;
    };
    arc.asExpected = near(expectedStep, 0.01);
    for (const double turn : {180, 360}) {
        // Few pairs tell the lag of a half turn.
        if (!near(turn / (viewCount - 0.5), turn == 180 ? 0.02 : 0.004)) continue;
        const bool endsInUse = views[viewsAtEachEnd - 1] == viewsAtEachEnd - 1 &&
                               views.end()[-viewsAtEachEnd] == viewCount - viewsAtEachEnd;
        const bool closes = exactly && (turn == 360 || scan.beam == Beam::parallel) &&
                            ((turn == 360 && search.prefers(turn / (viewCount - 1), turn / viewCount)) ||
                             (endsInUse && lastViewRepeatsFirst(integrals, turn == 180, turn / viewCount, progress)));
        arc.step = turn / (viewCount - (closes ? 1 : 0));
        return arc;
    }
    if (!arc.asExpected) arc.step = roundest(*arc.step, 0.003);
    return arc;
}

}  // namespace tomodesk
