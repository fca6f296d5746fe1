// Passes over a volume that may be on a disk. Each takes about a MiB for each thread.
#pragma once

#include "engine/io/volume_draft.hpp"

namespace tomodesk {

/// The next level of a pyramid, with half as many voxels along each axis that has more than one.
Grid halved(const Grid& grid);
/// Fills `coarse`, of that size, with the means of `fine`.
void halve(const Array& fine, const Array& coarse, Progress& progress);

/// From the least finite value to the greatest. The window always has a width.
ValueWindow findWindow(const Array& values, Progress& progress);

}  // namespace tomodesk
