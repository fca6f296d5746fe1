#include "engine/job/estimate/movement.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "engine/core/in_order.hpp"
#include "engine/job/estimate/estimator.hpp"

namespace tomodesk {
namespace {

/// The slopes of a frame's sums down the columns, or along the rows. Slopes ignore a change of brightness.
std::vector<double> outline(const Array& integrals, Index view, bool vertical) {
    const Shape shape = integrals.shape();
    std::vector<double> sums(vertical ? shape.rows : shape.columns), slopes;
    for (Index row = 0; row < shape.rows; ++row) {
        const float* line = integrals.block().row(view, row);
        for (Index column = 0; column < shape.columns; ++column) sums[vertical ? row : column] += line[column];
    }
    for (std::size_t k = 3; k < sums.size(); ++k) slopes.push_back(sums[k] + sums[k - 1] - sums[k - 2] - sums[k - 3]);
    return slopes;
}

using Outline = std::vector<double>;

/// The squared difference, with `later` moved back by `shift`. It leaves out `margin` at each end.
double misfit(const Outline& first, const Outline& later, Index shift, Index margin) {
    double sum = 0;
    for (Index k = margin; k < std::ssize(first) - margin; ++k) sum += std::pow(first[k] - later[k + shift], 2);
    return sum;
}

/// How far the last view lies after the first; 0 unless a shift explains most of their difference, and that is far more
/// than noise and `steps` of the turn make between neighbours. `views` are the first two and the last two.
double shiftBetween(const std::array<Outline, 4>& views, double steps) {
    const Index reach = std::min<Index>(std::ssize(views[0]) / 8, 200);
    if (reach < 2) return 0;
    std::vector<double> costs;
    for (Index shift = -reach; shift <= reach; ++shift) costs.push_back(misfit(views[0], views[3], shift, reach));
    const double neighbours = std::max(misfit(views[0], views[1], 0, reach), misfit(views[2], views[3], 0, reach));
    const auto best = std::min_element(costs.begin() + 1, costs.end() - 1);
    if (!(*best < 0.4 * costs[reach]) || costs[reach] < 4 * std::max(steps * steps, 1.0) * neighbours) return 0;
    const double bend = best[-1] - 2 * best[0] + best[1];
    return (best - costs.begin() - reach) + (bend > 0 ? std::clamp((best[-1] - best[1]) / (2 * bend), -1.0, 1.0) : 0);
}

/// What the first and the last view in use have in common.
struct Ends {
    /// In degrees: from the first view to the second, and to the last.
    double step = 0, gap = 0;
    /// The last view comes back to the first one's place.
    bool closed = false;
    /// The sum along a row of level rays is the same at every angle.
    bool level = false;

    explicit Ends(const ResolvedJob& job) {
        const std::vector<Index>& views = job.selection.views;
        if (!job.circular || job.circular->helicalPitch != 0 || views.size() < 4) return;
        const std::vector<double>& angles = job.circular->angles;
        step = angles[views[1]] - angles[views[0]];
        gap = std::remainder(angles[views.back()] - angles[views[0]], 360);
        closed = step != 0 && std::abs(gap) <= 2.01 * std::abs(step);
        level = job.circular->beam != Beam::cone && job.circular->axisTilt == 0;
    }
};

}  // namespace

bool movementShows(const ResolvedJob& job) {
    const Ends ends(job);
    return ends.closed || ends.level;
}

std::optional<Finding> findMovement(const OpenedJob& job, Progress& progress) {
    if (!movementShows(job.resolved)) return {};
    const Ends ends(job.resolved);
    const std::vector<Index>& views = job.resolved.selection.views;
    Framing framing = job.source.preparation.framing.ofReferences();
    framing.views = {views[0], views[1], views[views.size() - 2], views.back()};
    const Array integrals = loadInOrder(sampleIntegrals(job, framing, progress), "four frames", progress);
    // With a tilt, a detail rises and falls in the frames as it goes round.
    const double swing =
        std::abs(std::sin(job.resolved.circular->tilt * std::numbers::pi / 180)) * integrals.shape().columns;
    const auto moved = [&](bool vertical) {
        std::array<Outline, 4> outlines;
        for (Index view = 0; view < 4; ++view) outlines[view] = outline(integrals, view, vertical);
        if (ends.closed) return shiftBetween(outlines, ends.gap / ends.step);
        const double shift = vertical ? shiftBetween(outlines, 0) : 0;
        return std::abs(shift) > swing ? shift : 0;
    };
    const double right = moved(false), down = moved(true);
    if (std::hypot(right, down) < 1) return {};
    return Finding{
        "movement",
        fmt::format("The sample moved by {:.1f} pixels sideways and {:.1f} along the axis between the first and the "
                    "last view, so edges come out doubled.",
                    std::abs(right), std::abs(down)),
        "If the movement is known, undo it with --column-shifts and --row-shifts. Else fix the sample more "
        "firmly, let it settle, and scan again.",
        "column-shifts", views.back()};
}

}  // namespace tomodesk
