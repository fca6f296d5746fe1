// The axis of a helical scan. A line through two points of the helix is measured from both, so bands of rows about such
// lines make up a circular scan whose opposite rays coincide, and the usual search takes that.
#pragma once

#include "engine/align/alignment.hpp"

namespace tomodesk::align {

/// As findAlignment. It also checks the sign of the pitch.
Alignment alignHelix(const Array& integrals, const CircularScan& scan, Sought sought, Progress& progress);

}  // namespace tomodesk::align
