// The kernels of the general projector, which follow single rays with their steps in the vector lanes.
#pragma once

#include "kernels/base/range.hpp"
#include "kernels/cpu/projector/projector.hpp"

namespace tomodesk::cpu {

/// The part of a ray that can touch the supersampled grid. P and Q are the axes of its slices, in ascending order.
struct Track {
    float startP, stepP, startQ, stepQ;
    SliceSpan slices;
    /// What the ray has collected, or what it spreads.
    float value;
};

/// Tracks along one axis, within some slices of the supersampled grid.
struct TrackWork {
    Block volume;
    int voxelSampling, axis;
    Range slices;
    std::span<Track> tracks;
};

/// The forward pass adds to the tracks' values, the others to the volume.
void followTracks(Pass pass, const TrackWork& work);

}  // namespace tomodesk::cpu
