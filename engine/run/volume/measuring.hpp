// Measuring a volume that is given, and not reconstructed.
#pragma once

#include "engine/run/outputs/finished_volume.hpp"

namespace tomodesk {

/// Shapes and measures the volume in the job's scan file, or else `held`, and writes the job's outputs. `also` is a
/// step of the caller's, which comes before those.
Measures measureVolume(const Job& job, bool overwrite, Progress& progress, const ShapedVolume& held = {},
                       const std::function<void(FinishedVolume&)>& also = {});

}  // namespace tomodesk
