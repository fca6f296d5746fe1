// The direction of a tilt series' axis in its frames. Neighboring views agree on any, so matching can't find it.
#pragma once

#include "engine/align/matching/reduced_scan.hpp"

namespace tomodesk::align {

struct CommonTurn {
    double degrees = 0;
    /// The views agree well with it, and far better than without it or with its opposite.
    bool clear = false;
};

/// In degrees, within `reach`: the further turn of all frames after which their sums across the axis agree best.
/// `geometry` is of the unreduced frames. Of a `film`, only the strip that every view sees counts.
CommonTurn findCommonTurn(const ReducedScan& scan, const Geometry& geometry, bool film, double reach,
                          Progress& progress);

}  // namespace tomodesk::align
