// The sweep that all filters share.
#pragma once

#include "engine/volume/memory.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// A band of rows of one plane, with all voxels within `reach` of it.
struct Neighborhood {
    /// Filters take this many columns at once, so rows can be read and written up to a multiple of it.
    static constexpr Index lanes = 32;

    Index reach = 0, rows = 0;
    /// `columns` is a multiple of `lanes`. So is `stride`, the distance between rows.
    Index columns = 0, stride = 0;
    /// From `reach` below to `reach` above. Each starts `reach` rows and columns before the band.
    std::vector<const float*> planes;

    /// The corners of the cube around a voxel of the band are at offsets from 0 to 2 reach.
    const float* at(Index row, Index column, Vector3<Index> offset) const {
        return planes[offset.z] + (row + offset.y) * stride + column + offset.x;
    }
};

/// Fills rows of `around.columns` floats. `spare` has room for one of its planes and one more row.
using BandFilter = std::function<void(const Neighborhood& around, float* spare, float* to)>;

/// The outermost voxels are repeated beyond the volume.
Array filteredInBands(const Array& values, Index reach, const BandFilter& filter, const VolumeMemory& memory,
                      Progress& progress);

}  // namespace tomodesk
