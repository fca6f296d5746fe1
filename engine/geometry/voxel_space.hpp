// A geometry as kernels need it: in float32, in the index space of a grid.
#pragma once

#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/geometry/grid.hpp"
#include "kernels/shared/cylinder.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk {

/// For a flat detector, which in fan beam is not tilted. In fan and cone beam, depth is 1 on the plane through the
/// world's origin that is parallel to the detector.
std::vector<ViewMap> viewMaps(const Geometry& geometry, const Grid& grid);

/// The cylinder of `radius` mm about the z axis; everything if that is infinite.
Cylinder cylinderOn(double radius, const Grid& grid);

std::vector<RayView> rayViews(const Geometry& geometry, const Grid& grid);

/// The detector rows that the box of the grid's voxel centres, grown by `margin` voxels, can fall on or next to in
/// any view. Empty if there are none.
Range rowsUnder(const Geometry& geometry, const Grid& grid, double margin);

}  // namespace tomodesk
