// The shadows of a column of beads, followed from view to view.
#pragma once

#include <vector>

#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::align {

/// The middle of a bead's shadow, in pixels.
struct Sighting {
    Index view = 0;
    double column = 0, row = 0;
};

using BeadTrack = std::vector<Sighting>;

/// `integrals` are of views in the order of their angles. Each track has at least a third of them.
std::vector<BeadTrack> trackBeads(const Array& integrals, Progress& progress);

}  // namespace tomodesk::align
