// Measuring a volume that is given, and not reconstructed.
#pragma once

#include "engine/run/volume/analysis.hpp"

namespace tomodesk {

/// Shapes and measures the volume in the job's scan file, or else `held`, and writes the job's outputs.
Measures measureVolume(const Job& job, bool overwrite, Progress& progress, const ShapedVolume& held = {});

}  // namespace tomodesk
