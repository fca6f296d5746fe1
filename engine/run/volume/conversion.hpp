// A volume into another format, grid or orientation, or into a surface.
#pragma once

#include "engine/io/volume_draft.hpp"
#include "engine/run/volume/analysis.hpp"

namespace tomodesk {

struct Conversion {
    Grid grid;
    std::string unit;
    /// Of a volume of integers.
    std::optional<ValueWindow> window;
    /// Of a surface, with the threshold that it lies at.
    std::optional<Index> triangles;
    double threshold = 0;
};

/// From the volume that is the job's scan, or else from `held`, to its keys::output.
Conversion convertVolume(const Job& job, bool overwrite, Progress& progress, const ShapedVolume& held = {});

}  // namespace tomodesk
