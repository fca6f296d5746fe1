// Volumes, areas, pores and particles, finer than a voxel. All in mm.
#pragma once

#include "engine/volume/segment/segmentation.hpp"

namespace tomodesk {

/// A closed pore or a particle.
struct Feature {
    /// In its Segmentation.
    Index label = 0;
    double volume = 0, area = 0;
    Vec3 center;
    /// Of the sphere with the same volume.
    double diameter = 0;
    /// That sphere's area over its own: 1 for a sphere, and less for all else.
    double sphericity = 0;
    /// The limit or the edge of the volume cuts it. Never true of a pore.
    bool cut = false;
};

struct Porosity {
    double materialVolume = 0, poreVolume = 0;
    /// Of all within the limit.
    double selectedVolume = 0;
    /// Between material and air, with that of the pores; and of the faces where the limit or the volume's edge cuts.
    double surfaceArea = 0, cutArea = 0;
    /// The largest first. Tables and maps number them from 1 in this order.
    std::vector<Feature> pores, particles;

    /// Closed pores over material and pores.
    double porosity() const { return poreVolume / (materialVolume + poreVolume); }
};

Porosity measurePorosity(const Segmentation& segmentation, const VolumeMemory& memory, Progress& progress);

/// 0 outside, n in particle n, and -n in pore n.
Array labelMap(const Segmentation& segmentation, const Porosity& porosity);

struct SizeClass {
    /// Diameters from `low` up to, but without, `high`.
    double low = 0, high = 0;
    Index count = 0;
    double volume = 0;
};

/// About twenty classes of one round width; none if there are no features.
std::vector<SizeClass> sizeDistribution(const std::vector<Feature>& features);

struct SlicePorosity {
    double position = 0, materialArea = 0, poreArea = 0;

    /// NaN for a slice that misses the sample.
    double porosity() const { return poreArea / (materialArea + poreArea); }
};

/// For each slice across the grid's first, second or third axis.
std::vector<SlicePorosity> porosityAlong(int worldAxis, const Segmentation& segmentation, const Porosity& porosity,
                                         Progress& progress);

}  // namespace tomodesk
