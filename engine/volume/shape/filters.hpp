// Filters against noise. Sizes are in voxels, and the outermost voxels are repeated beyond the volume.
#pragma once

#include "engine/volume/memory.hpp"

namespace tomodesk {

Array gaussianFiltered(const Array& values, double sigma, const VolumeMemory& memory, Progress& progress);
/// The same, of the voxels that have a value. The others keep none.
Array gaussianAroundGaps(const Array& values, double sigma, const VolumeMemory& memory, Progress& progress);
/// Over a cube with a side of 2 radius + 1.
Array medianFiltered(const Array& values, int radius, const VolumeMemory& memory, Progress& progress);
/// A Gaussian that leaves out neighbors whose values differ by more than `range`, and so keeps edges.
Array bilateralFiltered(const Array& values, double sigma, double range, const VolumeMemory& memory,
                        Progress& progress);

}  // namespace tomodesk
