// The options of the filter and the projector.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section extentSection;
extern const Key<std::string> filter, outside, sampleOverhang;
extern const Key<double> filterCutoff, filterParameter, edgePadding, detectorSupersampling, voxelSupersampling,
    sampleWidth, outerAttenuation;
extern const Key<std::filesystem::path> filterFile;

}  // namespace tomodesk::keys
