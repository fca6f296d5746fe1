// How the blocks of fbp_tiles.cu keep their footprints in shared memory.
#pragma once

#include <optional>

#include "kernels/cuda/runtime/device.hpp"
#include "kernels/shared/fbp.hpp"

namespace tomodesk::cuda::tiles {

constexpr int side = 16, threads = side * side;
/// Of a block. It is shallow where voxels are so tall that only one deep block would fit a multiprocessor.
constexpr int deep = 64, shallow = 32;
constexpr int mostViews = 512;
/// Rounding may put a thread's position this far, in pixels, outside those of its block's corners.
constexpr float slack = 0.05f;
/// The largest weight as a half: 8,192 times it must be finite.
constexpr float largestWeight = 4;
/// Of a wide texel, and of the tallest tile that its sampler can address.
constexpr int wideWords = 2, mostWideRows = 128;

/// The texels under a block in one view; none if `columns` is 0. It is negative if they don't suit a tile.
struct alignas(16) Window {
    float column, row;
    short columns, rows;
    int offset;  ///< of the first texel in its view, or -1 if the window hangs over an edge
};

struct Tiling {
    int pitch, rows;    ///< of a tile, in words and rows
    int viewsPerStage;  ///< 1 or 2; one stage is copied while the other is read
    float weightGain;
    /// Whether some blocks, close to the source, are left to read the card's memory.
    bool partial;
    int words;  ///< to a texel
    int depth;

    Index bytes() const { return mostViews * sizeof(Window) + Index{8} * viewsPerStage * pitch * rows; }
};

/// Tiles that hold the footprint of any block in any view or, failing that, of most.
std::optional<Tiling> chooseTiling(const Device& device, std::span<const ViewMap> maps, Shape size, Precision precision,
                                   bool mayWiden);

}  // namespace tomodesk::cuda::tiles
