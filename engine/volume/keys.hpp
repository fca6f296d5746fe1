// The options of the steps on a volume.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section shapeSection, segmentSection;
extern const Key<double> lengthScale, resample, denoiseSize, denoiseRange, threshold, smallest, simplify;
extern const Key<Numbers> turn, crop, references, referenceRegions, referenceValues, limitBox, limitCylinder;
extern const Key<std::string> principalAxes, denoise, calibrateTo, keep, profileAxis;

}  // namespace tomodesk::keys
