// The scan is cut where it jumps. A short stretch is an interruption if the scan goes on after it as it was before.
#include "engine/estimate/glance.hpp"

#include <algorithm>

#include "engine/core/quantile.hpp"

namespace tomodesk {
namespace {

/// In units of the least change that can mean a fault.
struct Change {
    float ofShape = 0, ofLevel = 0;

    float size() const { return std::max(ofShape, ofLevel); }
};

class Sequence {
public:
    Sequence(std::vector<GlancedView*> views, bool intensity, const std::function<Glance(Index)>& closely)
        : views_(std::move(views)), intensity_(intensity), closely_(closely) {
        const Glance& middle = views_[views_.size() / 2]->glance;
        darkest_ = static_cast<float>(0.02 * meanOf(middle));
        if (!intensity) {
            leastOfLevel_ = quantileOf(middle, 0.95) - std::min(quantileOf(middle, 0.05), 0.f);
            leastOfShape_ = 0.3f * leastOfLevel_;
        }
        attenuations_.reserve(views_.size());
        for (const GlancedView* view : views_) attenuations_.push_back(attenuationOf(view->glance));
    }

    bool hasSignal() const { return intensity_ ? darkest_ > 0 : leastOfLevel_ > 0; }

    /// Between the changes that are far larger than the turn makes there.
    std::vector<Range> stretches(const Geometry& geometry) const {
        constexpr Index reach = 5;
        std::vector<float> steps(count());
        std::vector<double> turns(count());
        for (Index k = 1; k < count(); ++k) {
            steps[k] = change(k - 1, k).size();
            turns[k] = length(unit(geometry.views[views_[k]->view].u) - unit(geometry.views[views_[k - 1]->view].u));
        }
        const double usualTurn = median(turns);
        // Views in a scattered order, or on a stage that shakes, are often far apart, and now and then close by chance.
        const float leastJump = std::max(1.f, 3 * quantile(steps, 0.75));
        const auto ordinary = [&](Range near) {
            near = near.within({1, count()});
            return near.size() < 3 ? 0 : median(std::vector(steps.begin() + near.begin, steps.begin() + near.end));
        };
        std::vector<Range> found{{0, count()}};
        for (Index k = 1; k < count(); ++k)
            if (steps[k] > leastJump && turns[k] <= 3 * usualTurn &&
                steps[k] > 6 * std::max(ordinary({k - reach, k}), ordinary({k + 1, k + 1 + reach})))
                found.push_back({k, std::exchange(found.back().end, k)});
        return found;
    }

    /// It lies between longer stretches, or between one and an end of the scan.
    bool interrupts(Range gap) const {
        const bool first = gap.begin == 0, last = gap.end == count();
        if (gap.size() > count() / (first || last ? 10 : 4)) return false;
        const Index inside = first ? gap.end - 1 : gap.begin, outside = first ? gap.end : gap.begin - 1;
        const Change jump = change(outside, inside);
        if (!first && !last && change(outside, gap.end).size() > 0.5f * jump.size()) return false;
        // The air mends a change of brightness alone, and more exactly than a gap in the angles is bridged.
        if (jump.ofShape < std::max(1.f, 0.5f * jump.ofLevel)) return gap.size() <= 2;
        // A plate that turns edge-on darkens some rows as it clears others. What comes or goes changes the sum.
        Glance steps =
            difference(attenuationOf(closely_(views_[inside]->view)), attenuationOf(closely_(views_[outside]->view)));
        const double net = std::abs(meanOf(steps));
        for (float& step : steps) step = std::abs(step);
        return net > 0.7 * meanOf(steps);
    }

    void mark(Range gap) const {
        for (Index k = gap.begin; k < gap.end; ++k) views_[k]->bad = true;
    }

private:
    Index count() const { return std::ssize(views_); }

    Glance attenuationOf(Glance glance) const {
        if (intensity_)
            for (float& value : glance) value = -std::log(std::max(value, darkest_));
        return glance;
    }

    /// A change of shape must show in about a tenth of the blocks.
    Change change(Index first, Index second) const {
        const Glance steps = difference(attenuations_[second], attenuations_[first]);
        const Change found{(quantileOf(steps, 0.93) - quantileOf(steps, 0.08)) / leastOfShape_,
                           std::abs(quantileOf(steps, 0.5)) / leastOfLevel_};
        return std::isfinite(found.ofShape + found.ofLevel) ? found : Change();
    }

    std::vector<GlancedView*> views_;
    std::vector<Glance> attenuations_;
    bool intensity_;
    float darkest_ = 0, leastOfShape_ = 0.1f, leastOfLevel_ = 0.5f;
    const std::function<Glance(Index)>& closely_;
};

}  // namespace

void markInterruptions(std::vector<GlancedView>& views, bool intensity, const Geometry& geometry,
                       const std::function<Glance(Index view)>& closely) {
    constexpr Index fewestViews = 16;
    // A blockage may itself jump, as a shutter does on its way.
    constexpr std::size_t mostParts = 3;
    std::vector<GlancedView*> lit;
    for (GlancedView& view : views)
        if (!view.bad) lit.push_back(&view);
    if (std::ssize(lit) < fewestViews) return;
    const Sequence sequence(std::move(lit), intensity, closely);
    if (!sequence.hasSignal()) return;
    const std::vector<Range> stretches = sequence.stretches(geometry);
    for (std::size_t first = 0; first < stretches.size(); ++first)
        for (std::size_t last = first; last < std::min(first + mostParts, stretches.size()); ++last) {
            const Range gap{stretches[first].begin, stretches[last].end};
            const bool shorter = (first == 0 || gap.size() < stretches[first - 1].size()) &&
                                 (last + 1 == stretches.size() || gap.size() < stretches[last + 1].size());
            if (!shorter || !sequence.interrupts(gap)) continue;
            sequence.mark(gap);
            first = last;
            break;
        }
}

}  // namespace tomodesk
