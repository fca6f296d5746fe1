// The automatic threshold. It reads a few dozen slices, so it is quick at any size.
#pragma once

#include "engine/volume/memory.hpp"
#include "engine/volume/segment/selection.hpp"

namespace tomodesk {

/// The two sides of a volume's main surface.
struct MaterialLevels {
    double air = 0, material = 0;
    /// The standard deviation of a voxel.
    double noise = 0;

    double threshold() const { return (air + material) / 2; }
    /// The sigma, in voxels, of the Gaussian that keeps noise from crossing the threshold; 0 if none is needed.
    double smoothing() const;
};

/// Nothing if there is no second material.
std::optional<MaterialLevels> findMaterialLevels(const Array& values, const Grid& grid, const VolumeLimit& limit,
                                                 const VolumeMemory& memory, Progress& progress);

/// The standard deviation of a voxel about its neighbors.
double findNoise(const Array& values, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
