// Planes through grids, and values taken from volumes.
#pragma once

#include <optional>

#include "engine/geometry/grid.hpp"
#include "engine/io/volume.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::gui {

/// The array itself, or else a copy.
Array inHostMemory(const Array& array);

/// The plane of voxels across `axis` that is nearest to `position`.
Grid orthogonalPlane(const Grid& grid, int axis, Vec3 position);
Index planeIndex(const Grid& grid, int axis, Vec3 position);

/// The plane through `position` that covers the grid, turned about z by `azimuth` and tipped from level by `slope`.
Grid obliquePlane(const Grid& grid, double azimuth, double slope, Vec3 position);

/// The center of the grid's voxel that is nearest to `position`.
Vec3 nearestVoxel(const Grid& grid, Vec3 position);

/// Linear along each axis; none beyond the edge of the outer voxels.
std::optional<float> interpolate(const Block& block, Vec3 index);

/// The values of a volume, wherever it lives, on a plane. Zero outside the volume and outside its planes `known`.
Array samplePlane(const Grid& grid, const Array& volume, Range known, const Grid& plane, Progress& progress);

/// How much of a volume on disk that reads; 0 for one in memory.
double bytesToSample(const Grid& grid, const Array& volume, Range known, const Grid& plane);

/// A copy in host memory that any graphics card can hold, of means over boxes of voxels. Of a volume on disk only two
/// rows through each box are read.
Volume reduceForRendering(const Grid& grid, const Array& volume, Range known, Progress& progress);

}  // namespace tomodesk::gui
