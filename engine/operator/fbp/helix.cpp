#include "engine/operator/fbp/helix.hpp"

#include <algorithm>
#include <numeric>

#include "engine/geometry/keys.hpp"
#include "engine/operator/angles.hpp"
#include "engine/operator/fbp/tiers.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Shares of the height that a view sees. Thicker tiers filter fewer rows twice, but fewer views see all of them.
constexpr double thickestTier = 1.0 / 6, thinnestTier = 1.0 / 16;
/// As a share of a tier.
constexpr double fadeLength = 0.25;

/// The views in the order in which they rise, and the functions between their angles and heights.
class Helix {
public:
    Helix(const Geometry& geometry, Orbit orbit) : geometry_(geometry), orbit_(std::move(orbit)) {
        order_.resize(geometry.views.size());
        std::iota(order_.begin(), order_.end(), 0);
        if (orbit_.stations.back().height < orbit_.stations.front().height) std::ranges::reverse(order_);
        if (!unroll()) {
            std::ranges::stable_sort(order_, {}, [&](Index view) { return orbit_.stations[view].height; });
            if (!unroll())
                refuseForFbp(
                    fmt::format("they move {:.4g} mm along it, and not as in a helix whose gaps are under half a turn",
                                orbit_.travel));
        }
        const DetectorAtAxis detector(geometry);
        // A view that dips is taken to be as high as those before it, so that each height has one angle.
        for (const Index view : order_) {
            const double middle = SeenHeights::ofView(geometry, geometry.views[view], detector).everywhere.middle();
            heights_.push_back(heights_.empty() ? middle : std::max(middle, heights_.back()));
        }
        const double near = std::min(detector.radiusAt(-0.5), detector.radiusAt(detector.columns - 0.5));
        constexpr double seam = 20 * degree;
        leastArc_ = detector.farOffCentre() ? fullTurn + seam : halfTurn + 2 * std::asin(near / detector.sourceRadius);
    }

    /// Of the middle of what the views see.
    Heights heights() const { return {heights_.front(), heights_.back()}; }
    double arc() const { return turned_.back() - turned_.front(); }
    /// What it takes to measure every line through a slice.
    double leastArc() const { return leastArc_; }
    double step() const { return arc() / (std::ssize(turned_) - 1); }
    double widestGap() const {
        std::vector<double> gaps(turned_.size());
        std::adjacent_difference(turned_.begin(), turned_.end(), gaps.begin());
        return *std::max_element(gaps.begin() + 1, gaps.end());
    }

    /// How far the views at these heights have turned. It is widened to `leastArc`, as far as the scan allows.
    Arc arcAt(Heights heights) const {
        const double first = turnedAt(heights.low), last = turnedAt(heights.high), margin = step() / 2;
        const double length = std::min(std::max(last - first, leastArc_ + 2 * margin), arc() + 2 * margin);
        const double latest = std::max(turned_.back() + margin - length, turned_.front() - margin);
        return {std::clamp((first + last - length) / 2, turned_.front() - margin, latest), length};
    }

    Range viewsOn(Arc arc) const {
        const Range places = placesOn(arc);
        const auto [least, most] = std::ranges::minmax(std::span(order_).subspan(places.begin, places.size()));
        return {least, most + 1};
    }

    FbpPlan plan(Arc arc, Heights heights, const FilterSettings& settings, Progress& progress) const {
        const Range views = viewsOn(arc), places = placesOn(arc);
        Orbit orbit{.stations = {orbit_.stations.begin() + views.begin, orbit_.stations.begin() + views.end}};
        Sweep sweep{.arc = {sense_ > 0 ? arc.start : -arc.start - arc.length, arc.length},
                    .shares = std::vector<double>(views.size()),
                    .heights = heights};
        for (Index place = places.begin; place < places.end; ++place) {
            const Range beside = Range{place - 1, place + 2}.within({0, std::ssize(order_)});
            sweep.shares[order_[place] - views.begin] =
                (turned_[beside.end - 1] - turned_[beside.begin]) / static_cast<double>(beside.size() - 1);
        }
        if (const double turned = turned_[places.end - 1] - turned_[places.begin]; turned > 0)
            sweep.rise = sense_ * (heights_[places.end - 1] - heights_[places.begin]) / turned;
        return planTurn(geometry_.withViews(views), orbit, settings, &sweep, progress);
    }

private:
    /// Lets the angles run on past a turn. False unless the views keep turning one way, and rising.
    bool unroll() {
        std::vector<Station>& stations = orbit_.stations;
        for (std::size_t place = 1; place < order_.size(); ++place) {
            const double before = stations[order_[place - 1]].angle;
            double& angle = stations[order_[place]].angle;
            angle = before + std::remainder(angle - before, fullTurn);
        }
        sense_ = stations[order_.back()].angle > stations[order_.front()].angle ? 1 : -1;
        constexpr double jitter = 0.1 * degree;
        double highest = -INFINITY;
        turned_.clear();
        for (const Index view : order_) {
            const double turned = sense_ * stations[view].angle, furthest = turned_.empty() ? turned : turned_.back();
            highest = std::max(highest, stations[view].height);
            if (turned < furthest - jitter || stations[view].height < highest - orbit_.wobble) return false;
            turned_.push_back(std::max(turned, furthest));
        }
        return arc() > jitter;
    }

    double turnedAt(double height) const {
        const Index above = std::ranges::lower_bound(heights_, height) - heights_.begin();
        if (above == 0 || above == std::ssize(heights_)) return above == 0 ? turned_.front() : turned_.back();
        return std::lerp(turned_[above - 1], turned_[above],
                         (height - heights_[above - 1]) / (heights_[above] - heights_[above - 1]));
    }

    /// At least one.
    Range placesOn(Arc arc) const {
        const auto placeOf = [&](double turned) { return std::ranges::lower_bound(turned_, turned) - turned_.begin(); };
        const Index first = std::min(placeOf(arc.start), std::ssize(turned_) - 1);
        return {first, std::max(placeOf(arc.start + arc.length), first + 1)};
    }

    Geometry geometry_;
    Orbit orbit_;
    std::vector<Index> order_;
    /// For each place in that order. Neither falls: `turned_` is the angle times `sense_`.
    std::vector<double> turned_, heights_;
    double sense_ = 1, leastArc_ = 0;
};

void warnOfCoverage(const Helix& helix, double seenHeight, Progress& progress) {
    const double perRadian = helix.heights().length() / helix.arc();
    const double covered = std::min(helix.arc() + helix.step(), seenHeight / perRadian);
    if (covered < helix.leastArc() - 0.5 * degree)
        progress.warn(fmt::format(
            "Too little angular coverage: with a rise of {:.4g} mm a turn, a slice is seen over {:.1f} degrees, and "
            "fbp "
            "needs {:.1f}. Expect streaks and blur along the axis; check {}, or use the algorithm mbir or sirt.",
            perRadian * fullTurn, covered / degree, helix.leastArc() / degree, keys::helicalPitch));
    else if (helix.widestGap() > std::max(10 * degree, 2.5 * helix.step()))
        progress.warn(
            fmt::format("Uneven angular coverage: the helix has a gap of {:.1f} degrees. Expect streaks at its height; "
                        "the algorithm mbir or sirt does better.",
                        helix.widestGap() / degree));
}

}  // namespace

FbpPlan planHelix(const Geometry& geometry, Orbit orbit, const FilterSettings& settings, Progress& progress) {
    if (!DetectorAtAxis(geometry).steady)
        refuseForFbp(fmt::format("they move {:.4g} mm along it, with rows that don't cross it", orbit.travel));
    const auto helix = std::make_shared<const Helix>(geometry, std::move(orbit));
    const SeenHeights seen = SeenHeights::ofScan(geometry);
    const double height = seen.onAxis.length(), safe = seen.everywhere.length();
    warnOfCoverage(*helix, height, progress);

    // What is left of a view's height once the least arc is seen goes half to more views, and half to a thicker tier.
    const double spare = safe - helix->leastArc() * helix->heights().length() / helix->arc();
    const double thickness = std::max({std::min(spare / 2, thickestTier * safe), thinnestTier * height,
                                       std::min(2 * height / geometry.rows, height / 2)});
    const double reach = std::max(safe - thickness, 0.0) / 2, fade = fadeLength * thickness;
    const Heights whole{helix->heights().low - height / 2, helix->heights().high + height / 2};
    constexpr double mostTiers = 1e5;
    if (whole.length() > mostTiers * thickness)
        refuseForFbp(fmt::format("they move {:.4g} mm along it, and see {:.4g} mm each", whole.length(), height));
    const auto count = static_cast<Index>(std::ceil(whole.length() / thickness));

    Tiers tiers;
    std::vector<std::pair<Arc, Heights>> sweeps;
    for (Index tier = 0; tier < count; ++tier) {
        const double middle = whole.middle() + (tier - 0.5 * (count - 1)) * thickness, low = middle - thickness / 2;
        const Arc arc = helix->arcAt({middle - reach, middle + reach});
        sweeps.push_back({arc, {low - fade / 2, low + thickness + fade / 2}});
        const Range views = helix->viewsOn(arc);
        tiers.list.push_back(tier == 0 ? Tier{views} : Tier{views, low - fade / 2, low + fade / 2});
    }
    tiers.planOf = [helix, sweeps, settings](Index tier) {
        Progress unheard;
        return helix->plan(sweeps[tier].first, sweeps[tier].second, settings, unheard);
    };
    return planInTiers(std::move(tiers), geometry.stackShape());
}

}  // namespace tomodesk
