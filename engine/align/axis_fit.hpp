#pragma once

#include "engine/align/mirror_pairs.hpp"
#include "engine/core/progress.hpp"

namespace tomodesk::align {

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
