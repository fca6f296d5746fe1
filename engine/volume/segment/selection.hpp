#pragma once

#include <optional>

#include "engine/geometry/grid.hpp"

namespace tomodesk {

/// The part of a volume that is measured: what lies in the box and in the cylinder, where they are given. In mm.
struct VolumeLimit {
    struct Box {
        Vec3 low, high;
    };
    /// Along z.
    struct Cylinder {
        double x = 0, y = 0, radius = 0, bottom = 0, top = 0;
    };

    std::optional<Box> box;
    std::optional<Cylinder> cylinder;
    /// As Volume::original: what lies beyond it is left out too.
    std::optional<Grid> original;

    bool selects() const { return box || cylinder; }
    bool limits() const { return selects() || original; }
    /// Infinite with no `original`.
    double depthInOriginal(Vec3 position) const;
    /// How far inside a point lies; negative outside, and infinite with no limit.
    double depth(Vec3 position) const;
    /// The voxels of one row whose centers lie inside.
    Range columnsInside(const Grid& grid, Index plane, Index row) const;
};

}  // namespace tomodesk
