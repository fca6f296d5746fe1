// A job's steps that measure a shaped volume: those of Step::segment.
#pragma once

#include "engine/run/volume/shaping.hpp"
#include "engine/volume/segment/porosity.hpp"
#include "engine/volume/segment/threshold.hpp"
#include "engine/volume/thickness/local_thickness.hpp"

namespace tomodesk {

/// Throws OptionError if a box or a cylinder has no volume.
VolumeLimit volumeLimit(const Job& job);

/// Numbers alone, so it holds on to no volume.
struct Measures {
    double threshold = 0;
    /// If the threshold was found; and the sigma, in voxels, of any Gaussian that the noise called for.
    std::optional<MaterialLevels> levels;
    double smoothing = 0;
    /// Of the threshold.
    std::string unit;
    /// Pieces that were too small to keep.
    Index specks = 0;
    Porosity porosity;
    /// If it was asked for. Outcome's has no map.
    std::optional<Thickness> thickness;
};

struct Analysis {
    Segmentation segmentation;
    Measures measures;
};

/// With the job's threshold or the automatic one. It leaves the porosity empty. Throws InputError if there is no second
/// material, or the selection is empty.
Analysis segmentVolume(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress);

/// The same, with the porosity. Add measures.thickness from localThickness where it is wanted.
Analysis analyzeVolume(const ShapedVolume& volume, const Job& job, const VolumeMemory& memory, Progress& progress);

}  // namespace tomodesk
