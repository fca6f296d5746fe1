// How a cone-beam scan is cut into layers of the grid and groups of views. docs/reference/projector.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/workspace.hpp"
#include "kernels/shared/layers.hpp"

namespace tomodesk {

/// It doesn't depend on which planes the grid has, so all slabs of a volume share it.
struct Layering {
    /// In planes: how far from its true height a ray is taken to pass a voxel, at most.
    static constexpr double mostMisplacement = 0.5;
    /// In voxels: a ray that passes further from a voxel has no weight on it.
    static constexpr double reach = 5;

    struct Group {
        /// Which of the grid's x and y the rays mostly follow.
        int axis;
        /// The index of the shared source along that axis, and its height above the world's origin in planes.
        double sourceQ, sourceHeight;
    };

    LayeredUse use = LayeredUse::fdk;
    int thickness = 0;
    /// In the order of their axes.
    std::vector<Group> groups;
    /// For each view.
    std::vector<int> groupOf;
    /// On average, at the grid's middle.
    double columnsPerVoxel = 1;

    /// Whether it is expected to be faster than the direct method, on any device.
    bool gains() const;
    Layering everyNthView(Index first, Index step) const;
    /// `detector` has any rows of the views from `firstView` on.
    LayeredTask task(const Geometry& detector, Index firstView, const Grid& slab) const;
};

/// Whether the detector's columns run along the grid's z in every view.
bool standsUpright(const Geometry& geometry, const Grid& grid);

/// Nothing where the workspace's projector is the direct one. Throws InputError if it demands layers that can't be had.
/// `obstacle`, unless it is empty, is a reason against them that the caller knows.
std::optional<Layering> chooseLayering(const Workspace& workspace, const Geometry& upright, const Grid& grid,
                                       LayeredUse use, std::string obstacle = {});

}  // namespace tomodesk
