#include "engine/operator/fbp/angular_cover.hpp"

#include <algorithm>
#include <numeric>

#include "engine/operator/angles.hpp"

namespace tomodesk {
namespace {

/// In usual steps: one dropped view makes no hole, and an encoder's jitter makes no new angle.
constexpr double holeSteps = 2.5, repeatSteps = 0.1;
constexpr double rounding = 1e-6;

/// Views at about one angle: a range of the sorted views.
struct Stop {
    std::size_t begin, end;
    double angle;
};

/// The gap that most of the circle is sampled at or below. Weighing gaps by their length discounts repeats, and the
/// widest few are left out since they may be holes.
double usualStep(const std::vector<double>& sorted, double period) {
    std::vector<double> gaps(sorted.size());
    std::adjacent_difference(sorted.begin(), sorted.end(), gaps.begin());
    gaps.front() += period - sorted.back();
    std::erase_if(gaps, [](double gap) { return gap < rounding; });
    if (gaps.size() < 2) return period;
    std::ranges::sort(gaps);
    gaps.resize(gaps.size() - std::clamp<std::size_t>(gaps.size() / 8, 1, 4));
    double left = 0.8 * std::reduce(gaps.begin(), gaps.end());
    return *std::ranges::find_if(gaps, [&](double gap) { return (left -= gap) <= 0; });
}

std::vector<Stop> stopsOf(const std::vector<double>& sorted, double tolerance) {
    std::vector<Stop> stops;
    for (auto first = sorted.begin(); first != sorted.end();) {
        const auto last = std::upper_bound(first, sorted.end(), *first + tolerance);
        stops.push_back({static_cast<std::size_t>(first - sorted.begin()),
                         static_cast<std::size_t>(last - sorted.begin()),
                         std::reduce(first, last) / static_cast<double>(last - first)});
        first = last;
    }
    return stops;
}

/// The angles on one period that starts in their widest gap, so that no repeats are parted.
std::vector<double> unrolled(std::span<const double> angles, double period) {
    std::vector<double> result(angles.size());
    std::ranges::transform(angles, result.begin(), [&](double angle) { return wrapped(angle, period); });
    std::vector<double> sorted = result;
    std::ranges::sort(sorted);
    double widest = sorted.front() + period - sorted.back(), start = sorted.front();
    for (std::size_t k = 1; k < sorted.size(); ++k)
        if (sorted[k] - sorted[k - 1] > widest) {
            widest = sorted[k] - sorted[k - 1];
            start = sorted[k];
        }
    for (double& angle : result)
        if (angle < start) angle += period;
    return result;
}

}  // namespace

double AngularCover::missing() const {
    return std::transform_reduce(holes.begin(), holes.end(), 0.0, std::plus{}, [](Arc hole) { return hole.length; });
}

AngularCover angularCover(std::span<const double> angles, double period, double leastHole) {
    const std::vector<double> places = unrolled(angles, period);
    std::vector<std::size_t> order(places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t view) { return places[view]; });
    std::vector<double> sorted(places.size());
    std::ranges::transform(order, sorted.begin(), [&](std::size_t view) { return places[view]; });

    AngularCover cover{.shares = std::vector<double>(places.size()), .step = usualStep(sorted, period)};
    const std::vector<Stop> stops = stopsOf(sorted, repeatSteps * cover.step);
    const auto give = [&](const Stop& stop, double radians) {
        for (std::size_t k = stop.begin; k < stop.end; ++k)
            cover.shares[order[k]] += radians / static_cast<double>(stop.end - stop.begin);
    };
    for (std::size_t k = 0; k < stops.size(); ++k) {
        const Stop &stop = stops[k], &next = stops[(k + 1) % stops.size()];
        const double gap = next.angle - stop.angle + (k + 1 == stops.size() ? period : 0);
        const bool hole = gap > holeSteps * cover.step && gap > leastHole + rounding;
        const double reach = (hole ? cover.step : gap) / 2;
        give(stop, reach);
        give(next, reach);
        if (hole) cover.holes.push_back({stop.angle + reach, gap - 2 * reach});
    }
    for (std::size_t k = 0; k < cover.holes.size(); ++k) {
        const double start = cover.holes[k].start + cover.holes[k].length;
        cover.arcs.push_back({start, wrapped(cover.holes[(k + 1) % cover.holes.size()].start - start, period)});
    }
    return cover;
}

}  // namespace tomodesk
