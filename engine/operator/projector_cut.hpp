// How the projector's work is cut to fit: the volume into slabs, and the stack into bands of rows and batches of views.
#pragma once

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/operator/workspace.hpp"

namespace tomodesk {

class LayeredProjector;

/// The detector rows that the projector reaches from a grid; empty if there are none. Null `layers` are the direct one.
Range rowsReached(const Geometry& geometry, const Grid& grid, const LayeredProjector* layers = nullptr);

/// What the cuts leave of the workspace's room for the upright copy of a tilted stack.
Index uprightCopyBytes(const Workspace& workspace, const LayeredProjector* layers);

struct ProjectorCut {
    std::vector<Range> slabs, bands, batches;
    /// Of the parts of the stack that pass through the back end.
    Shape largestPart;

    /// Each band and batch is a piece, summed over the slabs that reach it. The flags say what the back end holds.
    static ProjectorCut forward(const Workspace& workspace, const Geometry& geometry, const Grid& grid, bool volumeHeld,
                                bool stackHeld, const LayeredProjector* layers = nullptr);
    /// Each slab is a piece, summed over the batches, of which it reads only the rows that it reaches.
    static ProjectorCut backward(const Workspace& workspace, const Geometry& geometry, const Grid& grid,
                                 bool volumeHeld, bool stackHeld, const LayeredProjector* layers = nullptr);
};

}  // namespace tomodesk
