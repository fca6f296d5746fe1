// The piece of a volume that one thread back-projects filtered views into, and the kernels that do it.
#pragma once

#include "kernels/cpu/fbp/fbp.hpp"

namespace tomodesk::cpu {

struct VoxelTile : Box {
    static constexpr int largestSide = 32;
    /// Not a power of two, or arrays of this length would compete for the same sets of the cache.
    static constexpr int capacity = largestSide * largestSide + widestVector;
    static constexpr int patchCapacity = largestSide * largestSide / widestVector;

    explicit VoxelTile(const Box& box);

    /// The points of a slice, in an order that keeps neighbours together. The last repeats to fill a vector.
    int points = 0;
    alignas(64) float x[capacity], y[capacity];
    /// The place of each point if they were counted row by row.
    int place[capacity];
    /// The middle of each `widestVector` points.
    float patchX[patchCapacity]{}, patchY[patchCapacity]{};
};

struct TileWork {
    const FilteredStack& stack;
    std::span<const ViewMap> maps;
    const VoxelTile& tile;
    const Progress& progress;
    /// What the kernel adds to.
    float* sums;
    Index pitch;
};

/// For any views. sums[point] is the tile's one slice.
void backprojectSlice(const TileWork& work, Range views);

/// For upright views and a zero-ended stack. sums[place * pitch + plane] has a vector of room after each line.
void backprojectLines(const TileWork& work);

/// The same, and faster, where each slice also meets one row. A line needs only to end with a whole vector.
void backprojectLevelLines(const TileWork& work);

}  // namespace tomodesk::cpu
