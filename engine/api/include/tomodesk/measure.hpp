// Measuring a volume, as docs/guide/measuring.md describes. Lengths are in mm.
#pragma once

#include <optional>

#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

/// A closed pore or a particle.
struct Feature {
    double volume = 0;
    /// As (x, y, z).
    std::array<double, 3> center{};
    /// Of the sphere with the same volume.
    double diameter = 0;
    double area = 0, sphericity = 0;
    /// The limit or the edge of the volume cuts it.
    bool cut = false;
};

/// Over the material's voxels.
struct Thickness {
    double median = 0, mean = 0, deviation = 0, least = 0, most = 0;
};

struct Measures {
    double threshold = 0;
    /// The sigma, in voxels, of the Gaussian that the noise called for; 0 if none.
    double smoothing = 0;
    double materialVolume = 0, poreVolume = 0, selectedVolume = 0, porosity = 0, surfaceArea = 0, cutArea = 0;
    /// The largest first.
    std::vector<Feature> pores, particles;
    std::optional<Thickness> thickness;
    /// Of the maps, after any turn or crop.
    Grid grid;
    /// Empty unless they were asked for.
    std::vector<float> thicknessMap, labelMap;
};

struct MeasureOutputs {
    /// By the flags of `tomodesk measure`, such as "pores" or "surface".
    std::map<std::string, std::filesystem::path> files;
    bool overwrite = false;
    /// Whether to return these too.
    bool thicknessMap = false, labelMap = false;
};

/// As `tomodesk measure`, with its options.
Measures measure(const std::filesystem::path& volume, const Options& options = {}, const MeasureOutputs& outputs = {},
                 const Monitor& monitor = {});
/// The same, for a volume in host memory, in attenuation per mm.
Measures measure(ConstArray volume, const Grid& grid, const Options& options = {}, const MeasureOutputs& outputs = {},
                 const Monitor& monitor = {});

}  // namespace tomodesk::api
