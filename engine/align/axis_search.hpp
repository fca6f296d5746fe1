#pragma once

#include <span>

#include "engine/align/mirror_pairs.hpp"
#include "engine/core/progress.hpp"

namespace tomodesk::align {

struct RoughAxis {
    Axis axis;
    /// The correlation of the mirrored edges, less what chance could give. 1 is perfect.
    double score = -1;
    /// By how many standard deviations the correlation exceeds that of noise.
    double significance = 0;
    /// Another column, well away, does about as well.
    bool ambiguous = false;
};

/// Tries every half sample as the center, at each of `tilts`. The time grows with the square of the width.
RoughAxis searchAxis(const MirrorPairs& pairs, std::span<const double> tilts, Progress& progress);

}  // namespace tomodesk::align
