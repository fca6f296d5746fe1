// Filtered back-projection of views that move along the axis: a helix, or circles at several heights. The volume is cut
// into tiers along z. Each is an ordinary FBP of the views that see it, and fades into the next.
#pragma once

#include <functional>

#include "engine/geometry/grid.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"

namespace tomodesk {

struct Tier {
    Range views;
    /// Between these two z it takes over from the tier below. They lie above those of that tier.
    double fadeBegin = -INFINITY, fadeEnd = -INFINITY;

    /// Its share at z, against the tier below.
    float share(double z) const;
};

struct Tiers {
    /// From the lowest up. They don't depend on any grid.
    std::vector<Tier> list;
    /// For a tier's views alone. A long helix has too many weights to keep.
    std::function<FbpPlan(Index tier)> planOf;

    Index count() const { return std::ssize(list); }
    /// The indices along one of the grid's axes at which the tier has any share.
    Range indicesOf(Index tier, const Grid& grid, int axis = 2) const;
};

/// The plan of the middle tier, which stands for all in forecasts, with all of them in its `tiers`.
FbpPlan planInTiers(Tiers tiers, Shape measured);

/// For circular scans whose views follow each other, each from one of `joints` on.
FbpPlan planJoinedScans(const Geometry& geometry, std::vector<Index> joints, const FilterSettings& settings,
                        Progress& progress);

/// Where the views jump from one height to another; none unless they stay at each for a while.
std::vector<Index> findJoints(const Orbit& orbit);

}  // namespace tomodesk
