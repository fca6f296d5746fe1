// A rough preview: the same job on fewer pixels, views and voxels.
#pragma once

#include "engine/run/preview/slice_maker.hpp"

namespace tomodesk {

struct QuickPreview {
    FbpInput input;
    /// Each covers one of the wanted grids.
    std::vector<Grid> grids;
};

QuickPreview quickPreview(const ResolvedJob& job, const FbpInput& full, std::span<const Grid> grids);

/// Interpolates values on one of a QuickPreview's grids to the size that was wanted.
Array enlarged(const Array& coarse, Shape size);

}  // namespace tomodesk
