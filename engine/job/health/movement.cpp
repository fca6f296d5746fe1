#include <algorithm>

#include "engine/job/health/examine.hpp"

namespace tomodesk {
namespace {

/// The slopes of a frame's sums down the columns, or along the rows. Slopes ignore a change of brightness.
std::vector<double> outline(const Array& integrals, Index view, bool vertical) {
    const Shape shape = integrals.shape();
    const std::vector<float> frame = integrals.planes({view, view + 1}).values();
    std::vector<double> sums(vertical ? shape.rows : shape.columns), slopes;
    for (Index k = 0; k < shape.planeSize(); ++k) sums[vertical ? k / shape.columns : k % shape.columns] += frame[k];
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

}  // namespace

std::optional<Finding> examineMovement(const ResolvedJob& job, const Array& integrals, std::span<const Index> views,
                                       Progress& progress) {
    const Index last = std::ssize(views) - 1;
    const bool circular = job.circular && job.number("helical-pitch") == 0 && last > 1;
    const auto angle = [&](Index plane) { return job.circular->angles[views[plane]]; };
    const double step = circular ? angle(1) - angle(0) : 0;
    const double gap = circular ? std::remainder(angle(last) - angle(0), 360) : 0;
    const bool closed = step != 0 && std::abs(gap) <= 2.01 * std::abs(step);
    // The sum along a row of parallel rays is the same at every angle.
    const bool level = circular && job.scanGeometry.beam != Beam::cone && job.number("axis-tilt") == 0;
    if (!closed && !level) {
        progress.warn("Movement was not checked: the last view does not come back to the first one's place.");
        return {};
    }
    const auto moved = [&](bool vertical) {
        const std::vector<double> first = outline(integrals, 0, vertical);
        const double shift = shiftBetween(first, outline(integrals, last, vertical));
        if (!closed) return vertical ? shift : 0;
        // The turn itself moves the outline too, about as it does from the first view to the second.
        const double turning = std::abs(shiftBetween(first, outline(integrals, 1, vertical)) * gap / step);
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
        "column-shifts", views[last]};
}

}  // namespace tomodesk
