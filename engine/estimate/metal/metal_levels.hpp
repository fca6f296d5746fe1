// What a reduced volume shows of metal and its streaks.
#pragma once

#include <algorithm>
#include <optional>

#include "engine/operator/workspace.hpp"

namespace tomodesk {

/// Attenuation per mm.
struct MetalLevels {
    /// Of the sample's main material, and of its densest part.
    float main = 0, peak = 0;
    /// What is denser than this is metal.
    float threshold = 0;

    /// Of the errors that a model must smooth. Beside very dense metal they outweigh a light material, and would grow
    /// from round to round.
    float scale() const { return std::max(main, threshold / 10); }
};

/// Absent if nothing is much denser than the main material.
std::optional<MetalLevels> findMetalLevels(const Workspace& workspace, const Array& volume);

/// The slices that hold metal, those with the most first.
std::vector<Index> planesWithMetal(const Array& volume, MetalLevels levels);

/// The mean difference of two volumes away from the metal but inside the sample, in units of the main material.
double changeAroundMetal(const Array& original, const Array& mended, MetalLevels levels);

}  // namespace tomodesk
