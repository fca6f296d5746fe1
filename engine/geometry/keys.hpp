// The options that place the source, the detector and the voxels.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section geometrySection, alignmentSection, gridSection;
extern const Key<std::string> beam, angleUnit, reverseAngles, detectorShape, motion;
extern const Key<Numbers> angles, pixelSize, angleLines, size, voxelSize, volumeCenter;
extern const Key<double> sourceAxis, sourceDetector, helicalPitch, axisTilt, center, tilt, centerRow, slant,
    beadSpacing;
extern const Key<std::filesystem::path> vectors, matrix;

}  // namespace tomodesk::keys
