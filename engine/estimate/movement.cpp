#include "engine/estimate/movement.hpp"

#include <algorithm>
#include <numeric>

#include "engine/align/parabola.hpp"
#include "engine/align/reduced_views.hpp"
#include "engine/core/in_order.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/geometry/field.hpp"

namespace tomodesk {
namespace {

constexpr Index viewsAtEachEnd = 4;
/// In pixels.
constexpr double leastJitter = 0.5;

using Outline = std::vector<double>;

/// The slopes of a frame's sums down the columns, and along the rows. Slopes ignore a change of brightness.
struct Outlines {
    Outline across, along;
};

Outline slopesOf(const std::vector<double>& sums) {
    Outline slopes;
    for (std::size_t k = 3; k < sums.size(); ++k) slopes.push_back(sums[k] + sums[k - 1] - sums[k - 2] - sums[k - 3]);
    return slopes;
}

/// Of some of the views in use.
std::vector<Outlines> outlinesOf(const OpenedJob& job, const std::vector<Index>& some, Progress& progress) {
    Framing framing = job.source.preparation.framing.ofReferences();
    for (const Index view : some) framing.views.push_back(job.resolved.selection.views[view]);
    const Array integrals = sampleIntegrals(job, framing, progress);
    const Shape shape = integrals.shape();
    std::vector<Outlines> outlines(some.size());
    forEachInOrder(shape.planes, progress, [&](Index view) {
        const std::vector<float> frame = integrals.planes({view, view + 1}).values();
        std::vector<double> columns(shape.columns), rows(shape.rows);
        for (Index row = 0; row < shape.rows; ++row) {
            const auto line = frame.begin() + row * shape.columns;
            rows[row] = std::reduce(line, line + shape.columns, 0.0);
            std::transform(columns.begin(), columns.end(), line, columns.begin(), std::plus());
        }
        outlines[view] = {slopesOf(columns), slopesOf(rows)};
    });
    return outlines;
}

/// How far one outline lies after another, and their squared difference with and without that shift.
struct Match {
    double shift = 0, shifted = 0, unshifted = 0;

    Match(const Outline& first, const Outline& later) {
        const Index reach = std::min<Index>(std::ssize(first) / 8, 200);
        if (reach < 2) return;
        std::vector<double> costs(2 * reach + 1);
        for (Index place = 0; place <= 2 * reach; ++place)
            for (Index k = reach; k < std::ssize(first) - reach; ++k)
                costs[place] += std::pow(first[k] - later[k + place - reach], 2);
        const auto best = std::min_element(costs.begin() + 1, costs.end() - 1);
        shift = best - costs.begin() - reach + align::dipOf(best[-1], *best, best[1]).offset;
        shifted = *best;
        unshifted = costs[reach];
    }
};

/// How far the last of four views lies after the first; 0 unless a shift explains most of their difference, and that is
/// far more than noise and `steps` of the turn make between the first two and between the last two.
double shiftBetween(const std::vector<Outlines>& views, Outline Outlines::* way, double steps) {
    const Match ends(views[0].*way, views[3].*way);
    const double neighbors =
        std::max(Match(views[0].*way, views[1].*way).unshifted, Match(views[2].*way, views[3].*way).unshifted);
    const bool clear =
        ends.shifted < 0.4 * ends.unshifted && ends.unshifted >= 4 * std::max(steps * steps, 1.0) * neighbors;
    return clear ? ends.shift : 0;
}

/// The most rows by which a detail rises and falls in the frames as it goes round, through the tilts and the cone.
double swingOf(const ResolvedJob& job) {
    const CircularScan& scan = *job.circular;
    const auto sine = [](double angle) { return std::abs(std::sin(angle * align::degree)); };
    const double halfFan = scan.beam == Beam::cone ? 0.5 * scan.columns * scan.pixelWidth / scan.sourceDetector : 0;
    const double middle = 0.5 * (scan.rows - 1), height = middle + std::abs(scan.centerRow.value_or(middle) - middle);
    return (sine(scan.tilt) + sine(scan.axisTilt)) * scan.columns + 2 * halfFan * height;
}

struct Movement {
    double right = 0, down = 0;
    /// Among the views in use.
    Index from = 0, to = 0;
};

/// Details rise and fall little from one view to the next, so a jump along the axis shows in any geometry.
Movement findJump(const OpenedJob& job, Progress& progress) {
    const std::vector<Index>& views = job.resolved.selection.views;
    Index from = 1, to = std::ssize(views) - 2;
    for (Index looks = 13; to - from > 1; looks = 4) {
        std::vector<Index> some = align::evenlySpread(to - from + 1, looks);
        for (Index& view : some) view += from;
        const std::vector<Outlines> outlines = outlinesOf(job, some, progress);
        std::vector<double> shifts(some.size() - 1);
        for (std::size_t k = 0; k < shifts.size(); ++k)
            shifts[k] = std::abs(Match(outlines[k].along, outlines[k + 1].along).shift);
        const Index largest = std::ranges::max_element(shifts) - shifts.begin();
        if (shifts[largest] < 0.5) return {};
        from = some[largest];
        to = some[largest + 1];
    }
    const std::vector<Outlines> near = outlinesOf(job, {from - 1, from, to, to + 1}, progress);
    const double down = shiftBetween({near[1], near[0], near[3], near[2]}, &Outlines::along, 0);
    const std::vector<double>& angles = job.resolved.circular->angles;
    const double turned = std::abs(angles[views[to]] - angles[views[from]]) * align::degree;
    // The search picks the worst noise too, but the outer two views don't share that.
    const double outer = shiftBetween(near, &Outlines::along, 0);
    if (outer == 0 || std::abs(outer - down) > 1 || std::abs(down) <= swingOf(job.resolved) * turned / 2) return {};
    return {0, down, from, to};
}

/// In pixels, from the first views and the last. As the sample turns evenly, each shift is about that before it.
double findJitter(const ResolvedJob& job, const std::vector<Index>& some, const std::vector<Outlines>& ends) {
    if (std::ssize(ends) < 2 * viewsAtEachEnd) return 0;
    const auto angleOf = [&](Index k) { return job.circular->angles[job.selection.views[some[k]]]; };
    double most = 0;
    for (const auto way : {&Outlines::across, &Outlines::along}) {
        double squares = 0, shifted = 0, unshifted = 0, count = 0;
        for (Index k = 1; k + 1 < std::ssize(ends); ++k) {
            if (k == viewsAtEachEnd - 1 || k == viewsAtEachEnd) continue;
            const double step = angleOf(k) - angleOf(k - 1);
            if (std::abs(angleOf(k + 1) - angleOf(k) - step) > 0.1 * std::abs(step) || std::abs(step) > 5) return 0;
            const Match earlier(ends[k - 1].*way, ends[k].*way), later(ends[k].*way, ends[k + 1].*way);
            squares += std::pow(later.shift - earlier.shift, 2);
            shifted += earlier.shifted + later.shifted;
            unshifted += earlier.unshifted + later.unshifted;
            count += 1;
        }
        // A second difference has six times the variance of its terms.
        if (shifted < 0.4 * unshifted) most = std::max(most, std::sqrt(squares / count / 6));
    }
    return most;
}

/// `ends` are of the first two views in use and the last two.
Movement findShift(const OpenedJob& job, const std::vector<Outlines>& ends, Progress& progress) {
    const std::vector<Index>& views = job.resolved.selection.views;
    const std::vector<double>& angles = job.resolved.circular->angles;
    const Index last = std::ssize(views) - 1;
    const double steps =
        std::remainder(angles[views[last]] - angles[views[0]], 360) / (angles[views[1]] - angles[views[0]]);
    if (std::abs(steps) <= 2.01)
        return {shiftBetween(ends, &Outlines::across, steps), shiftBetween(ends, &Outlines::along, steps), 0, last};
    // The sum along a row of level rays is the same at every angle.
    const double down = shiftBetween(ends, &Outlines::along, 0), swing = swingOf(job.resolved);
    if (std::abs(down) > swing) return {0, down, 0, last};
    return swing > 1 ? findJump(job, progress) : Movement();
}

/// The first few and the last few, among the views in use.
std::vector<Index> endViews(const ResolvedJob& job) {
    const std::vector<Index>& views = job.selection.views;
    const Index count = std::ssize(views), each = std::min(viewsAtEachEnd, count / 2);
    std::vector<Index> some(count);
    std::iota(some.begin(), some.end(), 0);
    // A tilt series may be taken from the middle outward.
    if (isTiltSeries(job)) std::ranges::sort(some, {}, [&](Index k) { return job.circular->angles[views[k]]; });
    some.erase(some.begin() + each, some.end() - each);
    return some;
}

}  // namespace

bool shakes(const OpenedJob& job, Progress& progress) {
    const std::vector<Index> some = endViews(job.resolved);
    return findJitter(job.resolved, some, outlinesOf(job, some, progress)) >= leastJitter;
}

bool movementShows(const ResolvedJob& job) {
    return job.circular && job.circular->helicalPitch == 0 && job.selection.views.size() >= 4;
}

std::optional<Finding> findMovement(const OpenedJob& job, Progress& progress) {
    if (!movementShows(job.resolved)) return {};
    const std::vector<Index>& views = job.resolved.selection.views;
    const std::vector<Index> some = endViews(job.resolved);
    const std::vector<Outlines> ends = outlinesOf(job, some, progress);
    const auto finding = [&](std::string problem, Index view) {
        Finding made = remediable("movement", std::move(problem), fmt::format("Give {} auto.", keys::motion),
                                  keys::motion, "auto");
        made.view = views[view];
        return made;
    };
    const Movement moved = findShift(job, {ends[0], ends[1], ends[ends.size() - 2], ends.back()}, progress);
    if (std::hypot(moved.right, moved.down) >= 1)
        return finding(fmt::format("The sample moved by {:.1f} pixels sideways and {:.1f} along the axis between "
                                   "projections {} and {}, which doubles edges.",
                                   std::abs(moved.right), std::abs(moved.down), views[moved.from], views[moved.to]),
                       moved.to);
    const double jitter = findJitter(job.resolved, some, ends);
    if (jitter < leastJitter) return {};
    return finding(
        fmt::format("The sample shakes by about {:.1f} pixels from one projection to the next, which blurs edges.",
                    jitter),
        1);
}

}  // namespace tomodesk
