// The ray at angle g from the central ray of the view at b is measured again at -g in the view at b + 180 - 2 g. With a
// window c over the views and d over the detector, it gets c(b) d(g) / (c(b) d(g) + c(b + 180 - 2 g) d(-g)).
// In a helix c may span several turns, and each c below the line is summed over them.
#include "engine/operator/fbp/view_weights.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "engine/geometry/field.hpp"
#include "engine/geometry/keys.hpp"
#include "engine/operator/angles.hpp"
#include "engine/operator/fbp/angular_cover.hpp"
#include "engine/operator/fbp/helix.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// A narrower gap is always bridged by the views beside it; one up to `widestBridge` if opposite rays can't fill it.
constexpr double leastHole = 5 * degree, widestBridge = 10 * degree;
constexpr double coverageTolerance = 0.5 * degree, taperLength = 30 * degree;
constexpr double mostMissingForOffset = 30 * degree;
/// Opposite parallel rays are the same line below the first; past the second no opposite view stands in for another.
constexpr double levelRays = 1 * degree, laminography = 15 * degree;

/// Rises smoothly from 0 at 0 to 1 at 1, and rise(x) + rise(1 - x) = 1.
float rise(float x) {
    x = clamped(x, 0.f, 1.f);
    return x * x * (3 - 2 * x);
}

/// Where the rays of a view's middle row pass the axis: at an angle, or for parallel beam at a distance.
class Fan {
public:
    Fan(const Geometry& upright, const Orbit& orbit, Index number) {
        const View& view = upright.views[number];
        const Station& station = orbit.stations[number];
        const double scale = upright.beam == Beam::parallel ? 1 : dot(view.source - view.middle, station.toSource);
        diverges_ = upright.beam != Beam::parallel;
        pitch_ = length(view.u) / scale;
        axisColumn_ = 0.5 * (upright.columns - 1) - dot(view.middle, station.across) / length(view.u);
    }

    double axisColumn() const { return axisColumn_; }
    double at(double column) const {
        const double tangent = (column - axisColumn_) * pitch_;
        return diverges_ ? std::atan(tangent) : tangent;
    }
    bool matches(const Fan& other) const {
        return std::abs(axisColumn_ - other.axisColumn_) < 1e-3 && std::abs(pitch_ - other.pitch_) < 1e-6 * pitch_;
    }

private:
    bool diverges_;
    double pitch_, axisColumn_;
};

std::vector<Fan> fansOf(const Geometry& upright, const Orbit& orbit) {
    std::vector<Fan> fans;
    fans.reserve(upright.views.size());
    for (Index view = 0; view < upright.viewCount(); ++view) fans.emplace_back(upright, orbit, view);
    return fans;
}

/// How far every view reaches on both sides of the axis, in the units of Fan::at; negative if one misses the axis.
double overlapOf(const std::vector<Fan>& fans, Index columns) {
    double overlap = INFINITY;
    for (const Fan& fan : fans) overlap = std::min({overlap, -fan.at(-0.5), fan.at(columns - 0.5)});
    return overlap;
}

/// Columns from the detector's middle to the axis.
double meanOffset(const std::vector<Fan>& fans, Index columns) {
    double sum = 0;
    for (const Fan& fan : fans) sum += fan.axisColumn();
    return sum / static_cast<double>(fans.size()) - 0.5 * (columns - 1);
}

/// The radians by which opposite views fall short of filling the holes, for rays up to `halfFan` from the central ray.
double shortfall(const AngularCover& cover, double halfFan) {
    double worst = 0;
    for (const Arc hole : cover.holes)
        for (const Arc other : cover.holes) {
            const double apart = wrapped(other.start + other.length / 2 - hole.start - hole.length / 2) - halfTurn;
            worst = std::max(worst, (hole.length + other.length) / 2 + 2 * halfFan - std::abs(apart));
        }
    return worst;
}

void warnOfCoverage(double covered, const std::string& needed, Progress& progress) {
    progress.warn(fmt::format(
        "Too little angular coverage: the views cover {:.1f} degrees, and fbp needs {}. Expect streaks and wrong "
        "values; the algorithm mbir or sirt does better.",
        covered / degree, needed));
}

/// Many angles in a few bunches leave no gap that stands out from the others, and so no hole.
void warnOfBunches(std::span<const double> angles, double period, Progress& progress) {
    constexpr double repeat = 0.05 * degree, leastWaste = 4;
    std::vector<double> sorted(angles.size());
    std::ranges::transform(angles, sorted.begin(), [&](double angle) { return wrapped(angle, period); });
    std::ranges::sort(sorted);
    double distinct = 0, squares = 0, last = sorted.back() - period;
    for (const double angle : sorted) {
        if (angle - last < repeat) continue;
        distinct += 1;
        squares += (angle - last) * (angle - last);
        last = angle;
    }
    const double worth = period * period / squares;
    if (distinct > leastWaste * worth && period / worth > leastHole)
        progress.warn(
            fmt::format("Uneven angular coverage: the {} angles are clustered, and worth about {:.0f} evenly spread "
                        "ones. Expect streaks; check {}, or use the algorithm mbir or sirt.",
                        angles.size(), worth, keys::angles));
}

/// The windows c and d.
struct Windows {
    std::vector<Arc> arcs;
    double taper = taperLength;
    /// 1 if the detector's long side has the higher columns, -1 if the lower, and 0 if it isn't offset.
    int longSide = 0;
    double overlap = 0;
    /// There is one arc, of any length, and angles run on past a turn.
    bool helical = false;

    float overDetector(double ray) const {
        if (longSide == 0) return 1;
        return overlap > 0 ? rise(static_cast<float>(0.5 + 0.5 * longSide * ray / overlap)) : longSide * ray > 0;
    }

    /// result = c(angle + turns), for turns within half a turn of 0.
    void overViews(double angle, std::span<const float> turns, std::span<float> result) const {
        std::ranges::fill(result, arcs.empty() ? 1 : 0);
        if (helical) return overTurns(angle, turns, result);
        for (const Arc arc : arcs) {
            const auto half = static_cast<float>(arc.length / 2), steepness = 1 / std::min<float>(taper, half);
            const auto fromMiddle =
                static_cast<float>(wrapped(angle - arc.start - arc.length / 2 + halfTurn) - halfTurn);
#pragma omp simd
            for (std::size_t k = 0; k < turns.size(); ++k) {
                const float away = std::abs(fromMiddle + turns[k]);
                result[k] += rise((half - lesser(away, static_cast<float>(fullTurn) - away)) * steepness);
            }
        }
    }

    /// c of a helix in one turn alone, at an angle from the middle of its arc.
    float onHelix(float fromMiddle) const {
        return rise((static_cast<float>(arcs[0].length / 2) - std::abs(fromMiddle)) / static_cast<float>(taper));
    }
    double fromMiddle(double angle) const { return angle - arcs[0].start - arcs[0].length / 2; }

    void overTurns(double angle, std::span<const float> turns, std::span<float> result) const {
        const double reach = arcs[0].length / 2 + halfTurn, first = wrapped(fromMiddle(angle) + reach) - reach;
        for (int turn = 0; first + turn * fullTurn < reach; ++turn) {
            const auto at = static_cast<float>(first + turn * fullTurn);
#pragma omp simd
            for (std::size_t k = 0; k < turns.size(); ++k) result[k] += onHelix(at + turns[k]);
        }
    }
};

/// Weighs the rays of views, keeping what depends on the detector alone for as long as that stands still.
class RayWeigher {
public:
    RayWeigher(const Windows& windows, bool diverges, Index columns)
        : windows_(windows), diverges_(diverges), own_(columns), opposite_(columns), turns_(columns) {}

    void weigh(const Fan& fan, double angle, std::span<float> weights) {
        if (fan_ == nullptr || !fan_->matches(fan)) tabulate(fan);
        const float noTurn = 0;
        float here = 0;
        windows_.overViews(angle, {&noTurn, 1}, {&here, 1});
        windows_.overViews(angle + halfTurn, turns_, weights);
        const float alone = windows_.helical ? windows_.onHelix(static_cast<float>(windows_.fromMiddle(angle))) : here;
#pragma omp simd
        for (std::size_t k = 0; k < weights.size(); ++k)
            weights[k] = alone * own_[k] / greater(here * own_[k] + weights[k] * opposite_[k], 1e-30f);
    }

private:
    void tabulate(const Fan& fan) {
        fan_ = &fan;
        for (Index k = 0; k < std::ssize(own_); ++k) {
            const double ray = fan.at(k);
            own_[k] = windows_.overDetector(ray);
            opposite_[k] = windows_.overDetector(-ray);
            turns_[k] = diverges_ ? static_cast<float>(-2 * ray) : 0;
        }
    }

    const Windows& windows_;
    bool diverges_;
    const Fan* fan_ = nullptr;
    std::vector<float> own_, opposite_, turns_;
};

/// Returns the columns that were there before.
Range widen(Geometry& upright, const Orbit& orbit) {
    const double offset = meanOffset(fansOf(upright, orbit), upright.columns);
    const auto added = static_cast<Index>(std::ceil(2 * std::abs(offset) - 1e-6));
    const Range measured = Range{0, upright.columns}.shifted(offset < 0 ? added : 0);
    upright.columns += added;
    for (View& view : upright.views) view.middle = view.middle + view.u * std::copysign(0.5 * added, offset);
    return measured;
}

std::vector<float> rayWeights(const Geometry& upright, const Orbit& orbit, const Windows& windows, Range measured) {
    const Index columns = upright.columns;
    const std::vector<Fan> fans = fansOf(upright, orbit);
    const bool alike =
        windows.longSide == 0 || std::ranges::all_of(fans, [&](const Fan& f) { return f.matches(fans[0]); });
    const Index views = alike && windows.arcs.empty() ? 1 : upright.viewCount();
    std::vector<float> weights(views * columns);
    tbb::parallel_for(tbb::blocked_range<Index>(0, views, 128), [&](const tbb::blocked_range<Index>& part) {
        RayWeigher weigher(windows, upright.beam != Beam::parallel, columns);
        for (Index view = part.begin(); view < part.end(); ++view) {
            const std::span<float> row = std::span(weights).subspan(view * columns, columns);
            weigher.weigh(fans[view], orbit.stations[view].angle, row);
            std::ranges::fill(row.first(measured.begin), 0);
            std::ranges::fill(row.subspan(measured.end), 0);
        }
    });
    return weights;
}

/// `offset` is 0 unless the detector counts as offset.
std::vector<float> columnWeights(Geometry& seen, Geometry& upright, const Orbit& orbit, Windows windows,
                                 double offset) {
    Range measured{0, upright.columns};
    if (offset != 0) {
        windows.longSide = offset < 0 ? 1 : -1;
        measured = widen(upright, orbit);
        widen(seen, orbit);
    }
    return rayWeights(upright, orbit, windows, measured);
}

/// Level parallel rays repeat after half a turn, in every column alike.
ViewWeights weighHalfTurn(std::span<const double> angles, Index columns, Progress& progress) {
    AngularCover cover = angularCover(angles, halfTurn, leastHole);
    if (!cover.holes.empty() || cover.step == halfTurn) {
        warnOfCoverage(cover.holes.empty() ? 0 : halfTurn - cover.missing(), "180", progress);
        cover = angularCover(angles, halfTurn, widestBridge);
    } else {
        warnOfBunches(angles, halfTurn, progress);
    }
    return {std::move(cover.shares), std::vector<float>(columns, 1)};
}

ViewWeights weighSweep(Geometry& seen, Geometry& upright, const Orbit& orbit, const Sweep& sweep, double offset,
                       double overlap) {
    // The ends of the arc have the steepest rays, so a long one fades over more.
    const double taper = std::min(std::max(taperLength, sweep.arc.length / 6), sweep.arc.length / 2);
    const Windows windows{.arcs = {sweep.arc}, .taper = taper, .overlap = overlap, .helical = true};
    const bool isOffset = std::abs(offset) > DetectorAtAxis::leastOffset * seen.columns;
    return {sweep.shares, columnWeights(seen, upright, orbit, windows, isOffset ? offset : 0)};
}

bool goesRound(const AngularCover& cover) {
    return cover.missing() <= mostMissingForOffset && cover.step != fullTurn;
}

}  // namespace

bool makesFullTurn(const Geometry& geometry) {
    std::vector<double> angles(geometry.views.size());
    std::ranges::transform(geometry.views, angles.begin(),
                           [](const View& view) { return std::atan2(view.source.x, -view.source.y); });
    return goesRound(angularCover(angles, fullTurn, leastHole));
}

bool isOffsetDetector(const Geometry& geometry) {
    return DetectorAtAxis(geometry).farOffCentre() && makesFullTurn(geometry);
}

ViewWeights weighViews(Geometry& seen, Geometry& upright, const Orbit& orbit, const Sweep* sweep, Progress& progress) {
    std::vector<double> angles(orbit.stations.size());
    std::ranges::transform(orbit.stations, angles.begin(), &Station::angle);
    AngularCover cover = angularCover(angles, fullTurn, leastHole);
    const std::vector<Fan> fans = fansOf(seen, orbit);
    const double offset = meanOffset(fans, seen.columns), overlap = overlapOf(fans, seen.columns);
    if (std::abs(offset) > 2 * seen.columns)
        throw OptionError(keys::center, "puts the axis {:.6g} columns from the middle of a detector that has {}",
                          std::abs(offset), seen.columns);
    if (overlap <= 0)
        progress.warn(fmt::format(
            "The rotation axis misses the detector, so there is no coverage of the middle. Check {}.", keys::center));
    if (sweep != nullptr) return weighSweep(seen, upright, orbit, *sweep, offset, overlap);

    const bool parallel = upright.beam == Beam::parallel, oneAngle = cover.step == fullTurn;
    const bool isOffset = std::abs(offset) > DetectorAtAxis::leastOffset * seen.columns && goesRound(cover);
    if (parallel && !isOffset && std::abs(orbit.elevation) < levelRays && (!cover.holes.empty() || oneAngle))
        return weighHalfTurn(angles, upright.columns, progress);

    const bool needsTurn = isOffset || std::abs(orbit.elevation) > laminography;
    const double halfFan = parallel ? 0 : std::max(overlap, 0.0);
    if (oneAngle || (needsTurn ? !cover.holes.empty() : shortfall(cover, halfFan) > coverageTolerance)) {
        const std::string needed =
            needsTurn ? fmt::format("a full turn for {}", isOffset ? "an offset detector" : "laminography")
                      : fmt::format("{:.1f} without a gap (180 plus the fan)", 180 + 2 * halfFan / degree);
        warnOfCoverage(oneAngle ? 0 : fullTurn - cover.missing(), needed, progress);
        cover = angularCover(angles, fullTurn, widestBridge);
    } else {
        warnOfBunches(angles, needsTurn ? fullTurn : halfTurn, progress);
    }

    Windows windows{.arcs = cover.arcs, .taper = std::max(taperLength, 3 * cover.step), .overlap = overlap};
    return {std::move(cover.shares), columnWeights(seen, upright, orbit, windows, isOffset ? offset : 0)};
}

}  // namespace tomodesk
