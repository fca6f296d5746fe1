// Lines through a volume along all three axes, from which its noise and its materials are judged.
#pragma once

#include "engine/volume/memory.hpp"
#include "engine/volume/segment/selection.hpp"

namespace tomodesk {

/// NaN stands for a voxel that is padding, not finite or beyond the limit.
using SampleLine = std::vector<float>;

struct LineSampling {
    VolumeLimit limit;
    std::optional<float> padding;
    Index slices = 24;
    /// Each value is the mean of this many voxels along the line, by as many across it, in up to `mostDepth` slices.
    Index bin = 1, mostDepth = 4;
    /// With a bin of 1, each value is the mean of the voxels within this many of its own along each axis.
    Index reach = 0;
};

std::vector<SampleLine> sampleLines(const Array& values, const Grid& grid, const LineSampling& sampling,
                                    const VolumeMemory& memory, Progress& progress);

/// Means around places where the volume varies by no more than `tolerance` in any direction.
std::vector<float> sampleBulk(const Array& values, const Grid& grid, const LineSampling& sampling, double tolerance,
                              const VolumeMemory& memory, Progress& progress);

/// The value of the corners, if they all have exactly one and the rest reaches to all four sides.
std::optional<float> findPadding(const Array& values);

/// Replaces the padding at both ends of a row.
void replacePadding(float* row, Index columns, float padding, float replacement);

/// The columns, rows and planes that hold all voxels within the limit. They are empty if there are none.
std::array<Range, 3> boundsOf(const VolumeLimit& limit, const Grid& grid);

}  // namespace tomodesk
