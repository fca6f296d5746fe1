#pragma once

#include "engine/core/array.hpp"
#include "engine/core/progress.hpp"

namespace tomodesk::align {

/// Whether the last view of a full turn lies on the first, and not a step of `step` degrees before it. For a
/// `halfTurn` of parallel rays, it is the first one's mirror image.
bool lastViewRepeatsFirst(const Array& integrals, bool halfTurn, double step, Progress& progress);

}  // namespace tomodesk::align
