#pragma once

#include "engine/run/volume/analysis.hpp"

namespace tomodesk::gui {

/// What was measured in one volume, with one job's settings.
struct VolumeFindings {
    Analysis analysis;
    /// Along the job's axis.
    std::vector<SlicePorosity> profile;
    std::vector<std::string> warnings;
};

/// Their indices, the least spherical first.
std::vector<int> bySphericity(const std::vector<Feature>& features);

}  // namespace tomodesk::gui
