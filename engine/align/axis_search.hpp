#pragma once

#include <span>

#include "engine/align/mirror_pairs.hpp"
#include "kernels/base/progress.hpp"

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

struct AxisFit {
    static constexpr double unknown = std::numeric_limits<double>::infinity();

    Axis axis;
    Axis uncertainty{unknown, unknown};
    /// The energy of the edges that don't mirror over that of those that do: 0 is perfect, and 1 is chance.
    double mismatch = 1;
};

/// Moves `start`, which is within a sample or two, until the pairs mirror best.
AxisFit fitAxis(const MirrorPairs& pairs, Axis start, bool freeTilt, Progress& progress);

/// As AxisFit::mismatch, about this very axis; 0 if the images have no edges.
double mismatchAt(const MirrorPairs& pairs, Axis axis, Progress& progress);

}  // namespace tomodesk::align
