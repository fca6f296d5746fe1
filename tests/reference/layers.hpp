// Cone beam in layers, as docs/reference/projector.md states it. The layers, the groups and the upright detector are
// taken from the operator; the test of their bound, and phantoms, are what check those.
#pragma once

#include <functional>

#include "engine/operator/layers/layered_projector.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {

/// One view, in the index space of a grid.
class ViewInLayers {
public:
    ViewInLayers(const Layering& layering, const Geometry& upright, const Grid& grid, Index view);

    /// What FDK adds to a voxel before the weight for its depth. `filtered(column, row)` is asked only for pixels.
    double interpolated(Vec3 voxel, const std::function<double(Index, Index)>& filtered) const;

    /// Calls visit(voxel, weight) for a pixel's row of the matrix, or for those of its terms that share a slice across
    /// the rays with `near`.
    void forEachWeight(Index column, Index row, const std::optional<Vec3>& near,
                       const std::function<void(Vector3<Index>, double)>& visit) const;

    /// In planes, the most by which a pixel's ray is misplaced at the faces of the layers.
    double misplacement(Index column, Index row) const;

private:
    double middleAt(double q) const;
    /// Where the ray of a pixel crosses the plane at `q`.
    Vec3 crossing(double column, double row, double q) const;
    double labelAt(double plane) const;
    double planeOf(double label, double q) const;

    const Geometry& upright_;
    const Grid& grid_;
    const View& view_;
    Layering::Group group_;
    Index thickness_, along_, across_;
    double ground_;
};

/// Calls visit(index of a voxel, weight) for a pixel's row of the layered projector; a voxel may recur. With `only`,
/// just for that voxel.
void forEachLayeredWeight(const LayeredProjector& layers, const Geometry& geometry, const Grid& grid,
                          Vector3<Index> pixel, const std::optional<Vector3<Index>>& only,
                          const std::function<void(Index, double)>& visit);

/// Keys' cubic kernel, at a distance below 2.
double keys(double distance);

}  // namespace tomodesk::reference
