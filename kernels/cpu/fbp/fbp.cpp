#include "kernels/cpu/fbp/fbp.hpp"

#include <algorithm>
#include <optional>

#include "kernels/cpu/fbp/fbp_tile.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {
namespace {

int evenBits(int code) {
    return (code & 1) | (code >> 1 & 2) | (code >> 2 & 4) | (code >> 3 & 8) | (code >> 4 & 16);
}

/// A kernel, and the tiles whose sums fit in a core's cache beside what it reads.
struct Tiling {
    void (*kernel)(const TileWork&);
    Index side, planes, pitch;
};

/// Nothing if lines along z don't suit.
std::optional<Tiling> chooseTiling(const FilteredStack& stack, std::span<const ViewMap> maps, Index planes) {
    // Lines along z pay once they are long enough to fill the lanes.
    if (stack.zeroEnded() && std::ranges::all_of(maps, &ViewMap::upright)) {
        if (planes >= 3 && std::ranges::all_of(maps, sliceMeetsOneRow))
            return Tiling{backprojectLevelLines, VoxelTile::largestSide, 64,
                          roundUp(lesser<Index>(planes, 64), widestVector)};
        const Index depth = ceilDiv(planes, ceilDiv(planes, 320));
        if (planes >= 6) return Tiling{backprojectLines, 16, depth, paddedPitch(depth)};
    }
    return std::nullopt;
}

void addSlice(const VoxelTile& tile, const float* sums, const Block& volume) {
    for (int point = 0; point < tile.points; ++point)
        volume.row(tile.planes.begin, static_cast<Index>(tile.y[point]))[static_cast<Index>(tile.x[point])] +=
            sums[point];
}

/// Neighbouring tiles of a slice read the same cache lines of a view, so a thread takes a square of tiles through a
/// few views at a time.
void backprojectSlices(const FilteredStack& stack, std::span<const ViewMap> maps, const Block& volume,
                       Progress& progress, const Cylinder& field) {
    constexpr Index viewsAtOnce = 16, largestSide = 128, tasksEach = 4;
    const Index side =
        volume.shape.count() >= tasksEach * threadCount() * largestSide * largestSide ? largestSide : largestSide / 2;
    const auto squares = boxesOf(volume.shape, {0, volume.shape.planes}, side, 1);
    forEachTask(std::ssize(squares), progress, [&](Index task) {
        std::vector<VoxelTile> tiles;
        for (const Range y : squares[task].rows.split(VoxelTile::largestSide))
            for (const Range x : squares[task].columns.split(VoxelTile::largestSide))
                if (const Box box{x, y, squares[task].planes}; !misses(field, box)) tiles.emplace_back(box);
        const Scratch sums = Scratch::zeros(std::ssize(tiles) * VoxelTile::capacity);
        const auto sumsOf = [&](const VoxelTile& tile) {
            return sums.data() + (&tile - tiles.data()) * VoxelTile::capacity;
        };
        for (const Range views : Range{0, std::ssize(maps)}.split(viewsAtOnce)) {
            progress.checkpoint();
            for (const VoxelTile& tile : tiles) backprojectSlice({stack, maps, tile, progress, sumsOf(tile), 1}, views);
        }
        for (const VoxelTile& tile : tiles) addSlice(tile, sumsOf(tile), volume);
    });
}

/// The map of a grid whose y and z have changed places.
ViewMap withRowsAsPlanes(ViewMap map) {
    for (Affine* f : {&map.column, &map.row, &map.depth, &map.rowShift}) std::swap(f->slope.y, f->slope.z);
    return map;
}

/// Whether the grid is one slice that stands along the axis of rotation.
bool isStandingSlice(std::span<const ViewMap> maps, Shape volume) {
    return volume.planes == 1 && volume.rows > 1 &&
           std::ranges::all_of(maps, [](const ViewMap& map) { return withRowsAsPlanes(map).upright(); });
}

}  // namespace

VoxelTile::VoxelTile(const Box& box) : Box(box) {
    // Morton order: the lanes of a vector form a small patch, which falls on few pixels.
    for (int code = 0; points < columns.size() * rows.size(); ++code) {
        const int across = evenBits(code), down = evenBits(code >> 1);
        if (across >= columns.size() || down >= rows.size()) continue;
        x[points] = static_cast<float>(columns.begin + across);
        y[points] = static_cast<float>(rows.begin + down);
        place[points++] = down * static_cast<int>(columns.size()) + across;
    }
    std::fill_n(x + points, widestVector, x[points - 1]);
    std::fill_n(y + points, widestVector, y[points - 1]);
    for (int first = 0, last = widestVector - 1; first < points; first += widestVector, last += widestVector)
        patchX[first / widestVector] = (x[first] + x[last]) / 2,
                       patchY[first / widestVector] = (y[first] + y[last]) / 2;
}

void backprojectFiltered(const FilteredStack& stack, std::span<const ViewMap> maps, const Block& volume,
                         Progress& progress, const Cylinder& field) {
    if (stack.shape().count() == 0 || volume.shape.count() == 0) return progress.advance(1);
    if (isStandingSlice(maps, volume.shape) && stack.zeroEnded()) {
        std::vector<ViewMap> turned(maps.size());
        std::ranges::transform(maps, turned.begin(), withRowsAsPlanes);
        const Shape shape = volume.shape;
        return backprojectFiltered(stack, turned, {volume.data, {shape.columns, 1, shape.rows}, shape.columns},
                                   progress);
    }
    const auto tiling = chooseTiling(stack, maps, volume.shape.planes);
    if (!tiling) return backprojectSlices(stack, maps, volume, progress, field);
    const auto boxes = boxesOf(volume.shape, {0, volume.shape.planes}, tiling->side, tiling->planes);
    forEachTask(std::ssize(boxes), progress, [&](Index task) {
        if (misses(field, boxes[task])) return;
        const VoxelTile tile(boxes[task]);
        const Scratch sums = Scratch::zeros(tile.points * tiling->pitch);
        tiling->kernel({stack, maps, tile, progress, sums.data(), tiling->pitch});
        addFromLines({sums.data(), tiling->pitch, tiling->pitch * tile.columns.size()}, tile, volume);
    });
}

}  // namespace tomodesk::cpu
