#include "engine/align/view_circle.hpp"

#include <algorithm>

#include <ranges>
#include "engine/core/quantile.hpp"

namespace tomodesk::align {
namespace {

constexpr double sameAngle = 2e-3, widestJoin = 20;

double withinTurn(double angle) {
    return angle - 360 * std::floor(angle / 360);
}

}  // namespace

ViewCircle::ViewCircle(std::span<const double> angles) {
    for (Index view = 0; view < std::ssize(angles); ++view) stops_.push_back({withinTurn(angles[view]), view});
    std::ranges::stable_sort(stops_, {}, &Stop::angle);
    const auto repeats = std::ranges::unique(stops_, [](Stop a, Stop b) { return b.angle - a.angle < sameAngle; });
    stops_.erase(repeats.begin(), repeats.end());
    std::vector<double> gaps(size());
    for (Index index = 0; index < size(); ++index) gaps[index] = gapAfter(index);
    // Not the median: a second turn may put its views close beside those of the first.
    step_ = quantile(gaps, 0.75);
    for (Index index = 0; index < size(); ++index)
        stops_[index].joined = gapAfter(index) <= std::min(3.01 * step_, widestJoin);
}

double ViewCircle::gapAfter(Index index) const {
    return size() == 1 ? 360 : withinTurn(stop(index + 1).angle - stop(index).angle);
}

std::vector<double> ViewCircle::angles() const {
    std::vector<double> all(size());
    std::ranges::transform(stops_, all.begin(), &Stop::angle);
    return all;
}

std::pair<double, double> ViewCircle::arc() const {
    const Index last = std::ranges::max(std::views::iota(Index{0}, size()), {}, [&](Index k) { return gapAfter(k); });
    const double first = stop(last + 1).angle;
    return {first, first + 360 - gapAfter(last)};
}

ViewCircle ViewCircle::thinned(Index stride) const {
    ViewCircle thin = *this;
    thin.stops_.clear();
    for (Index index = 0; index < size(); ++index)
        if (index % stride == 0 || !stop(index).joined || !stop(index - 1).joined) thin.stops_.push_back(stop(index));
    thin.step_ *= stride;
    return thin;
}

std::optional<ViewCircle::Blend> ViewCircle::at(double angle, double reach) const {
    angle = withinTurn(angle);
    const Index before = std::ranges::upper_bound(stops_, angle, {}, &Stop::angle) - stops_.begin() - 1;
    const double past = withinTurn(angle - stop(before).angle), left = gapAfter(before) - past;
    if (std::min(past, left) < sameAngle) {
        const Index view = stop(past < left ? before : before + 1).view;
        return Blend{view, view, 0};
    }
    const auto along = [&](Index first, double distance) -> std::optional<Blend> {
        if (!stop(first).joined) return std::nullopt;
        return Blend{stop(first).view, stop(first + 1).view, static_cast<float>(distance / gapAfter(first))};
    };
    if (stop(before).joined) return along(before, past);
    if (std::min(past, left) > reach || size() < 2) return std::nullopt;
    return past < left ? along(before - 1, gapAfter(before - 1) + past) : along(before + 1, -left);
}

}  // namespace tomodesk::align
