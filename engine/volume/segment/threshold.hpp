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
    /// The one value that fills the corners around the field of view, if there is one.
    std::optional<float> padding;

    double threshold() const { return (air + material) / 2; }
    /// The sigma, in voxels, of the Gaussian that keeps noise from crossing the threshold; 0 if none is needed.
    double smoothing() const;
};

/// Nothing if there is no second material.
std::optional<MaterialLevels> findMaterialLevels(const Array& values, const Grid& grid, const VolumeLimit& limit,
                                                 const VolumeMemory& memory, Progress& progress);

/// The two sides of the surface that a given threshold picks; nothing if it picks no sharp one.
std::optional<MaterialLevels> findLevelsAround(double threshold, const Array& values, const Grid& grid,
                                               const VolumeLimit& limit, const VolumeMemory& memory,
                                               Progress& progress);

/// `values` with air in place of the padding, which would otherwise count as material if it is above the threshold.
Array withoutPadding(const Array& values, const MaterialLevels& levels);

/// The standard deviation of a voxel about its neighbors.
double findNoise(const Array& values, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
