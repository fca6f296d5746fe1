// How one tier of a volume fades into the next.
#pragma once

#include "engine/operator/fbp/tiers.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// The grid's planes are level, and follow each other upwards.
bool risesByPlanes(const Grid& grid);

/// The planes of such a grid that two tiers share. It keeps the lower one's until the upper one has them too. Copies
/// share those, and workers may pass different planes at once.
class Seam {
public:
    Seam() = default;
    Seam(const Workspace& workspace, const Tier& upper, const Grid& grid, Range planes);

    Range planes() const { return planes_; }
    /// Both take a slab that `backend` holds, with these planes of the grid. This is for the lower tier, and returns
    /// how many of them, the last ones, are not finished.
    Index keepFrom(Backend& backend, const Array& slab, Range planes) const;
    void blendInto(Backend& backend, const Array& slab, Range planes) const;

private:
    Range planes_;
    /// Of the upper tier.
    std::vector<float> shares_;
    Array kept_;
};

/// In host memory, for a grid of any other direction, such as a live slice along the axis.
Array turnedGridInTiers(const Workspace& workspace, const Tiers& tiers, const Array& projections, const Grid& grid,
                        Progress& progress);

}  // namespace tomodesk
