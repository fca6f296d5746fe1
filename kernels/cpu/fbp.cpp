#include "kernels/cpu/fbp.hpp"

#include <algorithm>

#include "kernels/cpu/fbp_tile.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

int evenBits(int code) {
    return (code & 1) | (code >> 1 & 2) | (code >> 2 & 4) | (code >> 3 & 8) | (code >> 4 & 16);
}

/// A kernel, and the tiles whose sums fit in a core's cache beside what it reads.
struct Tiling {
    void (*kernel)(const TileWork&);
    Index side, planes;
};

Tiling chooseTiling(const FilteredStack& stack, std::span<const ViewMap> maps, Index planes) {
    // Lines along z pay once they are long enough to fill the lanes.
    if (stack.zeroEnded() && std::ranges::all_of(maps, &ViewMap::upright)) {
        if (planes >= 3 && std::ranges::all_of(maps, sliceMeetsOneRow))
            return {backprojectLevelLines, VoxelTile::largestSide, 64};
        if (planes >= 4) return {backprojectLines, 16, ceilDiv(planes, ceilDiv(planes, 320))};
    }
    return {backprojectSlice, VoxelTile::largestSide, 1};
}

void addSlice(const VoxelTile& tile, const float* sums, const Block& volume) {
    for (int point = 0; point < tile.points; ++point)
        volume.row(tile.planes.begin, static_cast<Index>(tile.y[point]))[static_cast<Index>(tile.x[point])] +=
            sums[point];
}

void addLines(const VoxelTile& tile, const float* sums, Index pitch, const Block& volume) {
    const Index width = tile.columns.size();
    for (Index y = tile.rows.begin; y < tile.rows.end; ++y, sums += width * pitch)
        transpose(sums, pitch, width, tile.planes.size(), volume.row(tile.planes.begin, y) + tile.columns.begin,
                  volume.planeStride, Write::add);
}

}  // namespace

VoxelTile::VoxelTile(Range columns, Range rows, Range planes) : columns(columns), rows(rows), planes(planes) {
    // Morton order: the lanes of a vector form a small patch, which falls on few pixels.
    for (int code = 0; points < columns.size() * rows.size(); ++code) {
        const int across = evenBits(code), down = evenBits(code >> 1);
        if (across >= columns.size() || down >= rows.size()) continue;
        x[points] = static_cast<float>(columns.begin + across), y[points] = static_cast<float>(rows.begin + down);
        place[points++] = down * static_cast<int>(columns.size()) + across;
    }
    std::fill_n(x + points, widestVector, x[points - 1]);
    std::fill_n(y + points, widestVector, y[points - 1]);
}

void backprojectFiltered(const FilteredStack& stack, std::span<const ViewMap> maps, const Block& volume,
                         Progress& progress) {
    if (stack.shape().count() == 0 || volume.shape.count() == 0) return progress.advance(1);
    const Tiling tiling = chooseTiling(stack, maps, volume.shape.planes);
    const auto columns = Range{0, volume.shape.columns}.split(tiling.side);
    const auto rows = Range{0, volume.shape.rows}.split(tiling.side);
    const auto planes = Range{0, volume.shape.planes}.split(tiling.planes);
    const Index across = std::ssize(columns), perLayer = across * std::ssize(rows);

    forEachTask(perLayer * std::ssize(planes), progress, [&](Index task) {
        const VoxelTile tile(columns[task % across], rows[task % perLayer / across], planes[task / perLayer]);
        const bool slice = tiling.kernel == backprojectSlice;
        const Index pitch = slice ? 1 : paddedPitch(tile.planes.size());
        const Scratch sums = Scratch::zeros(tile.points * pitch);
        tiling.kernel({stack, maps, tile, progress, sums.data(), pitch});
        if (slice)
            addSlice(tile, sums.data(), volume);
        else
            addLines(tile, sums.data(), pitch, volume);
    });
}

}  // namespace tomodesk::cpu
