// A detector's noise, from how the roughness of its frames follows their values.
#pragma once

#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

struct ScanNoise {
    NoiseModel model;
    /// The variance of a typical ray through the sample, and the root mean square of all line integrals.
    double typicalVariance = 0, rms = 0;
    /// That ray's line integral, and the share of the pixels that the sample covers.
    double typicalLevel = 0, covered = 0;
    /// The variance that few rays through the sample exceed.
    double darkVariance = 0;
};

/// Reads a sample of about 200,000 pixels. All is 0 if none of them has neighbors that count.
ScanNoise estimateNoise(const Measurements& scan, Progress& progress);
ScanNoise estimateNoise(const Problem& problem, Progress& progress);

}  // namespace tomodesk
