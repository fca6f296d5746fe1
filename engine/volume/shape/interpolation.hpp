// The two ways of resampling. Both use Keys' cubic, and repeat the outermost voxels up to the volume's faces.
#pragma once

#include <algorithm>

#include "engine/geometry/grid.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

/// In voxels. Single-precision headers place voxels no better, so nearer ones count as coinciding.
constexpr double coincidence = 1e-4;

/// For the voxels at -1, 0, 1 and 2, at a place from 0 to 1.
template <class T>
std::array<T, 4> cubicWeights(T t) {
    const T rest = 1 - t, both = t * rest / 2;
    return {-both * rest, rest + both * (2 - 3 * t), t + both * (3 * t - 1), -both * t};
}

/// How many samples along an axis are averaged for a voxel that spans `span` of the source's.
inline Index samplesAcross(double span) {
    return static_cast<Index>(std::clamp(std::ceil(span - 0.25), 1.0, 1e6));
}

/// For grids with the same axes: one axis after another, with averaging.
Array resampledAlongAxes(const Array& values, const Grid& from, const Grid& to, float outside,
                         const VolumeMemory& memory, Progress& progress);

/// For any grids, if `to` is no coarser: one sample for each voxel.
Array sampledObliquely(const Array& values, const Grid& from, const Grid& to, float outside, const VolumeMemory& memory,
                       Progress& progress);

}  // namespace tomodesk
