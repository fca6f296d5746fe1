// Finds a scanner's geometry from the tracks of beads. docs/guide/calibration.md describes the method.
#pragma once

#include "engine/align/matching/bead_tracks.hpp"
#include "engine/align/matching/detector_unknowns.hpp"

namespace tomodesk::align {

struct BeadFit {
    CircularScan scan;
    FoundUnknowns found;
    Index beads = 0;
    /// Between neighboring beads, in mm at the scan's magnification.
    Estimate spacing;
    /// In pixels: the root mean square of how far the shadows lie from where the geometry puts them.
    double miss = 0;
};

/// Starts from a cone-beam scan with a flat detector, a center and a central row. There are at least two tracks.
BeadFit fitBeads(std::vector<BeadTrack> tracks, CircularScan scan, std::span<const Unknown> unknowns);

}  // namespace tomodesk::align
