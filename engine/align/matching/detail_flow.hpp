#pragma once

#include "engine/align/mirror_pairs.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::align {

/// Details pass each other across the axis, and along it only the whole frame moves. This is how many times better
/// views `lag` apart match if their parts slide up and down than if they slide sideways: over 1 if the axis is
/// horizontal. Neither shaking nor a sample that leaves the frames misleads it.
double verticalFlow(const Array& integrals, Index lag, Progress& progress);

}  // namespace tomodesk::align
