#include "engine/operator/fbp/tiers.hpp"

#include <algorithm>

#include "engine/geometry/seen_heights.hpp"

namespace tomodesk {
namespace {

struct Circle {
    Range views;
    SeenHeights seen;
};

/// Both scans are at their best there: it lies as far as can be from the rim of either cone.
Tier tierAbove(const Circle& lower, const Circle& upper) {
    const double seam = (lower.seen.everywhere.high + upper.seen.everywhere.low) / 2;
    const double shared = lower.seen.everywhere.high - upper.seen.everywhere.low;
    const double nearAxis = lower.seen.onAxis.high - upper.seen.onAxis.low;
    // What fades is computed twice, so no more than an eighth of a scan does.
    const double length = std::clamp(std::max(shared, nearAxis / 4), 0.0, upper.seen.onAxis.length() / 8);
    return {upper.views, seam - length / 2, seam + length / 2};
}

}  // namespace

float Tier::share(double z) const {
    if (z >= fadeEnd || z <= fadeBegin) return z >= fadeEnd ? 1 : 0;
    const double along = (z - fadeBegin) / (fadeEnd - fadeBegin);
    return static_cast<float>(along * along * (3 - 2 * along));
}

Range Tiers::indicesOf(Index tier, const Grid& grid, int axis) const {
    const std::array counts{grid.size.columns, grid.size.rows, grid.size.planes};
    // The z that the other two indices can add must be allowed for.
    double low = list[tier].fadeBegin - grid.origin.z;
    double high = tier + 1 < count() ? list[tier + 1].fadeEnd - grid.origin.z : INFINITY;
    for (int other = 0; other < 3; ++other) {
        const double rise = other == axis ? 0 : grid.axes[other].z * grid.voxel[other] * (counts[other] - 1);
        low -= std::max(rise, 0.0);
        high -= std::min(rise, 0.0);
    }
    const double step = grid.axes[axis].z * grid.voxel[axis];
    if (step == 0) return low <= 0 && high > 0 ? Range{0, counts[axis]} : Range{};
    const auto indexAt = [&](double z) {
        return static_cast<Index>(std::clamp<double>(std::ceil(z / step), 0, counts[axis]));
    };
    return step > 0 ? Range{indexAt(low), indexAt(high)} : Range{indexAt(high), indexAt(low + step)};
}

FbpPlan planInTiers(Tiers tiers, Shape measured) {
    FbpPlan plan = tiers.planOf(tiers.count() / 2);
    plan.measured = measured;
    plan.tiers = std::make_shared<Tiers>(std::move(tiers));
    return plan;
}

FbpPlan planJoinedScans(const Geometry& geometry, std::vector<Index> joints, const FilterSettings& settings,
                        Progress& progress) {
    joints.push_back(geometry.viewCount());
    std::vector<Circle> circles;
    for (const Index end : joints) {
        const Range views{circles.empty() ? 0 : circles.back().views.end, end};
        circles.push_back({views, SeenHeights::ofScan(geometry.withViews(views))});
    }
    std::ranges::sort(circles, {}, [](const Circle& circle) { return circle.seen.onAxis.middle(); });

    Tiers tiers;
    const auto plans = std::make_shared<std::vector<FbpPlan>>();
    for (const Circle& circle : circles) {
        const bool lowest = &circle == &circles.front(), highest = &circle == &circles.back();
        Tier tier = lowest ? Tier{circle.views} : tierAbove(*(&circle - 1), circle);
        if (!lowest) {
            tier.fadeBegin = std::max(tier.fadeBegin, tiers.list.back().fadeEnd);
            tier.fadeEnd = std::max(tier.fadeEnd, tier.fadeBegin);
        }
        tiers.list.push_back(tier);
        FilterSettings own = settings;
        own.extent.goesOnBelow |= !lowest;
        own.extent.goesOnAbove |= !highest;
        const Geometry views = geometry.withViews(circle.views);
        const Orbit orbit = orbitOf(views);
        checkIsCircle(orbit);
        plans->push_back(planTurn(views, orbit, own, nullptr, progress));
    }
    tiers.planOf = [plans](Index tier) { return (*plans)[tier]; };
    return planInTiers(std::move(tiers), geometry.stackShape());
}

std::vector<Index> findJoints(const Orbit& orbit) {
    constexpr Index fewestViews = 8;
    const Index views = std::ssize(orbit.stations);
    std::vector<Index> joints;
    for (Index view = 1; view < views; ++view) {
        if (std::abs(orbit.stations[view].height - orbit.stations[view - 1].height) <= orbit.wobble) continue;
        if (view - (joints.empty() ? 0 : joints.back()) < fewestViews || views - view < fewestViews) return {};
        joints.push_back(view);
    }
    return joints;
}

}  // namespace tomodesk
