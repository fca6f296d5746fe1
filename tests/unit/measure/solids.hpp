// Analytic solids as a scanner would show them: material is 1 and air is 0.
#pragma once

#include <numbers>
#include <random>

#include "engine/volume/segment/porosity.hpp"

namespace tomodesk::test {

using std::numbers::pi;

inline double ballVolume(double radius) {
    return 4 * pi / 3 * radius * radius * radius;
}

/// value(position) at each voxel.
template <class Value>
Array sampled(const Grid& grid, Value value) {
    Array values = Array::allocate(grid.size);
    for (Index z = 0; z < grid.size.planes; ++z)
        for (Index y = 0; y < grid.size.rows; ++y)
            for (Index x = 0; x < grid.size.columns; ++x)
                values.block().row(z, y)[x] = value(grid.position(Vector3<Index>{x, y, z}.as<double>()));
    return values;
}

/// The share of a voxel that lies in a solid, from how deep its center does.
inline double filled(double depth, double voxel = 1) {
    return std::clamp(depth / voxel + 0.5, 0.0, 1.0);
}

template <class Depth>
Array solid(const Grid& grid, Depth depth) {
    return sampled(grid, [&](Vec3 at) { return filled(depth(at), grid.voxel.x); });
}

inline double torusDepth(Vec3 at, double ring, double tube) {
    return tube - std::hypot(std::hypot(at.x, at.y) - ring, at.z);
}

inline Array whiteNoise(const Grid& grid, unsigned seed) {
    std::mt19937 random(seed);
    return sampled(grid, [&](Vec3) { return std::uniform_real_distribution<float>()(random); });
}

inline Grid cube(Index side, double voxel = 1) {
    return Grid::centred({side, side, side}, {voxel, voxel, voxel});
}

inline Segmentation segmented(const Array& values, const Grid& grid, const SegmentSettings& settings = {0.5}) {
    Progress unheard;
    return segment(values, grid, settings, VolumeMemory(), unheard);
}

inline Porosity measured(const Segmentation& segmentation) {
    Progress unheard;
    return measurePorosity(segmentation, VolumeMemory(), unheard);
}

}  // namespace tomodesk::test
