#pragma once

#include "engine/corrections/corrections.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Pixels at a side of the frames that the sample never covers.
struct AirPatch {
    Patch place;
    /// Its mean line integral in each view, which a true flat makes 0.
    std::vector<float> levels;
    /// By how much noise alone could move a level.
    float noise = 0;
};

struct AirInView {
    /// From the middle rows outwards.
    std::vector<AirPatch> patches;
    /// The sample's largest line integral over that of the air, averaged over the views.
    float contrast = 0;
    /// The lowest line integral that each view shows in a block of pixels.
    std::vector<float> brightest;
};

/// Looks at a few bands of rows in every view of `integrals`.
AirInView findAir(const Array& integrals, Progress& progress);

}  // namespace tomodesk
