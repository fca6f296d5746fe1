#pragma once

#include "engine/volume/segment/segmentation.hpp"

namespace tomodesk {

/// For each voxel of material, the exact distance in mm to the nearest point where the surface crosses a line of the
/// grid; 0 for all others. Faces that the limit or the volume's edge cuts don't count.
Array wallDistance(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
