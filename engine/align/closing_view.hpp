#pragma once

#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::align {

/// How many views of each end are compared. None of them may be left out.
constexpr Index viewsAtEachEnd = 8;

/// Whether the last view of a full turn lies on the first, and not a step of `step` degrees before it. For a
/// `halfTurn` of parallel rays, it is the first one's mirror image.
bool lastViewRepeatsFirst(const Array& integrals, bool halfTurn, double step, Progress& progress);

}  // namespace tomodesk::align
