#pragma once

#include "engine/volume/segment/sample_lines.hpp"

namespace tomodesk {

/// The level within walls or gaps that are too thin to keep it when noise is averaged away. The `smoothed` lines show
/// where they go from `around` to about `within`, and the same lines, `raw`, are read midway. Nothing if many of these
/// crossings are longer than `thickest` voxels.
std::optional<float> levelOfThinFeatures(const std::vector<SampleLine>& raw, const std::vector<SampleLine>& smoothed,
                                         float around, float within, float thickest);

}  // namespace tomodesk
