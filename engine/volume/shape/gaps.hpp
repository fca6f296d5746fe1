// Gaps are voxels with no finite value, such as the corners that some programs fill with NaN.
#pragma once

#include "engine/volume/memory.hpp"

namespace tomodesk {

/// Makes a new array of weighted means of `values`, with `outside` beyond them.
using Averaging = std::function<Array(const Array& values, float outside, Progress& progress)>;

/// Where the result of an averaging has gaps.
enum class NewGaps { asBefore, whereMostAreGaps };

/// The same means, of the voxels that have a value. A volume with gaps takes three times as long.
Array averagedAroundGaps(const Array& values, float outside, const Averaging& average, NewGaps gaps,
                         const VolumeMemory& memory, Progress& progress);

bool hasGaps(const float* values, Index count);

}  // namespace tomodesk
