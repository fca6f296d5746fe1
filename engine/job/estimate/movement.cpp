#include "engine/job/estimate/movement.hpp"

#include <algorithm>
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

/// How far `later` lies after `first`; 0 unless a shift explains most of their difference.
double shiftBetween(const std::vector<double>& first, const std::vector<double>& later) {
    const Index count = std::ssize(first), reach = std::min<Index>(count / 8, 200);
    if (reach < 2) return 0;
    std::vector<double> costs;
    for (Index shift = -reach; shift <= reach; ++shift) {
        double cost = 0;
        for (Index k = reach; k < count - reach; ++k) cost += std::pow(first[k] - later[k + shift], 2);
        costs.push_back(cost);
    }
    const auto best = std::min_element(costs.begin() + 1, costs.end() - 1);
    if (!(*best < 0.5 * costs[reach])) return 0;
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
        if (!job.circular || job.circular->helicalPitch != 0 || views.size() < 3) return;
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
    framing.views = {views[0], views[1], views.back()};
    const Array integrals = loadInOrder(sampleIntegrals(job, framing, progress), "three frames", progress);
    // With a tilt, a detail rises and falls in the frames as it goes round.
    const double swing =
        std::abs(std::sin(job.resolved.circular->tilt * std::numbers::pi / 180)) * integrals.shape().columns;
    const auto moved = [&](bool vertical) {
        const std::vector<double> first = outline(integrals, 0, vertical);
        const double shift = shiftBetween(first, outline(integrals, 2, vertical));
        if (!ends.closed) return vertical && std::abs(shift) > swing ? shift : 0;
        // The turn itself moves the outline too, about as it does from the first view to the second.
        const double turning = std::abs(shiftBetween(first, outline(integrals, 1, vertical)) * ends.gap / ends.step);
        return std::abs(shift) > 1.5 * turning ? shift : 0;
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
