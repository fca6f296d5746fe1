// One array of a Zarr store, of version 2 or 3, and how its chunks are decoded.
#pragma once

#include <string>

#include "engine/io/bytes/stored_voxels.hpp"
#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

struct ZarrArray {
    std::filesystem::path folder;
    VoxelLayout layout;
    /// Such as "blosc"; empty for plain chunks.
    std::string codec;
    /// In a chunk, the first axis runs fastest.
    bool transposed = false;
    /// What an absent chunk holds, before any slope.
    double fill = 0;

    /// Checks the codec, and the lengths of plain chunks. Returns how many chunks are absent.
    Index checkChunks() const;
    Array values(bool complete, std::optional<Index> cacheBytes) const;
};

}  // namespace tomodesk
