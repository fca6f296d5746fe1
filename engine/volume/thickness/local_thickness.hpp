// Local thickness: the diameter of the largest ball that fits in the material and holds a voxel.
#pragma once

#include "engine/volume/segment/segmentation.hpp"

namespace tomodesk {

/// In mm. The statistics are over the material's voxels.
struct Thickness {
    /// 0 outside the material.
    Array map;
    double median = 0, mean = 0, deviation = 0, least = 0, most = 0;
    /// The thickness that 0, 1, 2 and so on to 100 percent of the voxels lie below.
    std::vector<double> percentiles;
};

/// The limit and the edge of the volume are not walls, so balls may reach beyond them.
Thickness localThickness(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
