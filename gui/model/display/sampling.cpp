#include "gui/model/display/sampling.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numbers>
#include <numeric>

namespace tomodesk::gui {
namespace {

Vector3<Index> countsOf(Shape shape) {
    return {shape.columns, shape.rows, shape.planes};
}

/// The indices along `axis` that interpolation needs on a plane.
Range touched(const Grid& grid, int axis, const Grid& plane) {
    double low = INFINITY, high = -INFINITY;
    for (const Vec3 corner : plane.corners()) {
        const double index = grid.indexAt(corner)[axis];
        low = std::min(low, index);
        high = std::max(high, index);
    }
    const auto bounded = [&](double index) {
        return static_cast<Index>(std::clamp<double>(index, 0, countsOf(grid.size)[axis] - 1));
    };
    constexpr double rounding = 1e-6;
    return {bounded(std::floor(low + rounding)), bounded(std::ceil(high - rounding)) + 1};
}

/// Some pixels of a plane, and the part of a volume that they need.
struct Tile {
    Range across, along, rows, planes;
};

double bytesOf(const Tile& tile, const Array& volume) {
    const Index rows = volume.storage().decodesWholePlanes() ? volume.shape().rows : tile.rows.size();
    return volume.inHostMemory() ? 0 : 1.0 * sizeof(float) * volume.shape().columns * rows * tile.planes.size();
}

/// Halves the pixels until little of a volume on disk need be in memory at once.
void addTiles(const Grid& grid, const Array& volume, Range known, const Grid& plane, Range across, Range along,
              std::vector<Tile>& tiles) {
    Grid part = plane;
    part.size = {across.size(), along.size(), 1};
    part.origin = plane.position(Vector3<Index>{across.begin, along.begin, 0}.as<double>());
    const Range wanted = touched(grid, 2, part);
    const Tile tile{
        across, along, touched(grid, 1, part), {std::max(wanted.begin, known.begin), std::min(wanted.end, known.end)}};
    if (tile.planes.empty()) return;
    constexpr double tileBytes = 1 << 27;
    if (tile.planes.size() <= 3 || bytesOf(tile, volume) <= tileBytes) return tiles.push_back(tile);
    const auto rise = [&](int axis, Range pixels) {
        return std::abs(grid.indexStep(plane.axes[axis] * plane.voxel[axis]).z) * (pixels.size() - 1);
    };
    const bool sideways = rise(0, across) > rise(1, along);
    const Range halved = sideways ? across : along;
    for (const Range half : halved.split(ceilDiv(halved.size(), 2)))
        addTiles(grid, volume, known, plane, sideways ? half : across, sideways ? along : half, tiles);
}

std::vector<Tile> tilesOf(const Grid& grid, const Array& volume, Range known, const Grid& plane) {
    std::vector<Tile> tiles;
    addTiles(grid, volume, known, plane, {0, plane.size.columns}, {0, plane.size.rows}, tiles);
    return tiles;
}

/// At most `count` from the middle.
Range middleOf(Range range, Index count) {
    const Index first = range.begin + std::max<Index>(0, (range.size() - count) / 2);
    return {first, std::min(first + count, range.end)};
}

/// Writes the mean of each `width` columns, or 0 where that is no number.
void averageInto(const Block& from, Index width, float* to) {
    const Shape shape = from.shape;
    for (Index first = 0; first < shape.columns; first += width) {
        const Index end = std::min(first + width, shape.columns);
        float sum = 0;
        for (Index z = 0; z < shape.planes; ++z)
            for (Index y = 0; y < shape.rows; ++y)
                sum = std::accumulate(from.row(z, y) + first, from.row(z, y) + end, sum);
        *to++ = std::isfinite(sum) ? sum / (shape.planes * shape.rows * (end - first)) : 0;
    }
}

}  // namespace

Array inHostMemory(const Array& array) {
    if (array.inHostMemory()) return array;
    Array copy = Array::allocate(array.shape());
    copyValues(array, copy);
    return copy;
}

Index planeIndex(const Grid& grid, int axis, Vec3 position) {
    // The bias settles the tie in the middle of an even number of planes.
    const double index = std::floor(grid.indexAt(position)[axis] + 0.5 + 1e-6);
    return static_cast<Index>(std::clamp<double>(index, 0, countsOf(grid.size)[axis] - 1));
}

Vec3 nearestVoxel(const Grid& grid, Vec3 position) {
    Vec3 index;
    for (int axis = 0; axis < 3; ++axis) index[axis] = planeIndex(grid, axis, position);
    return grid.position(index);
}

Grid orthogonalPlane(const Grid& grid, int axis, Vec3 position) {
    const int across = axis == 0 ? 1 : 0, along = axis == 2 ? 1 : 2;
    const Vector3<Index> counts = countsOf(grid.size);
    Vec3 first;
    first[axis] = planeIndex(grid, axis, position);
    return {{counts[across], counts[along], 1},
            {grid.voxel[across], grid.voxel[along], grid.voxel[axis]},
            grid.position(first),
            {grid.axes[across], grid.axes[along], grid.axes[axis]}};
}

Grid obliquePlane(const Grid& grid, double azimuth, double slope, Vec3 position) {
    const double turn = azimuth * std::numbers::pi / 180, tip = slope * std::numbers::pi / 180;
    const Vec3 across{std::cos(turn), std::sin(turn), 0};
    const Vec3 along{-std::sin(turn) * std::cos(tip), std::cos(turn) * std::cos(tip), std::sin(tip)};
    const Vec3 normal = cross(across, along), extent = scaled(countsOf(grid.size).as<double>(), grid.voxel);
    const auto reach = [&](Vec3 direction) {
        double sum = 0;
        for (int axis = 0; axis < 3; ++axis) sum += std::abs(dot(direction, grid.axes[axis])) * extent[axis];
        return sum;
    };
    constexpr double longestSide = 8192;
    const double step = std::max(std::min({grid.voxel.x, grid.voxel.y, grid.voxel.z}), length(extent) / longestSide);
    const auto count = [&](Vec3 direction) { return std::max<Index>(1, std::llround(reach(direction) / step)); };
    Grid plane{{count(across), count(along), 1}, {step, step, step}, {}, {across, along, normal}};
    plane.origin = grid.middle() + normal * dot(position - grid.middle(), normal) - plane.middle();
    return plane;
}

std::optional<float> interpolate(const Block& block, Vec3 index) {
    const Vector3<Index> counts = countsOf(block.shape);
    Vector3<Index> first;
    Vec3 share;
    for (int axis = 0; axis < 3; ++axis) {
        if (!(index[axis] >= -0.5 && index[axis] <= counts[axis] - 0.5)) return {};
        // Rounded, so that a voxel's center gives exactly its value and reads no neighbor.
        constexpr double steps = 1 << 16;
        const double at = std::round(std::clamp<double>(index[axis], 0, counts[axis] - 1) * steps) / steps;
        first[axis] = static_cast<Index>(at);
        share[axis] = at - first[axis];
    }
    double sum = 0;
    for (int z = 0; z <= (share.z > 0); ++z)
        for (int y = 0; y <= (share.y > 0); ++y)
            for (int x = 0; x <= (share.x > 0); ++x)
                sum += (x ? share.x : 1 - share.x) * (y ? share.y : 1 - share.y) * (z ? share.z : 1 - share.z) *
                       block.row(first.z + z, first.y + y)[first.x + x];
    return static_cast<float>(sum);
}

Array samplePlane(const Grid& grid, const Array& volume, Range known, const Grid& plane, Progress& progress) {
    const Array result = Array::zeros(plane.size);
    const Block to = result.block();
    const Vec3 perColumn = grid.indexStep(plane.axes[0] * plane.voxel.x);
    for (const Tile& tile : tilesOf(grid, volume, known, plane)) {
        progress.advance(static_cast<double>(tile.along.begin) / plane.size.rows);
        const Array piece = inHostMemory(volume.planes(tile.planes).rows(tile.rows));
        const Block from = piece.block();
        const Vec3 offset = Vector3<Index>{0, tile.rows.begin, tile.planes.begin}.as<double>();
        tbb::parallel_for(tile.along.begin, tile.along.end, [&](Index row) {
            progress.checkpoint();
            const Vec3 start = grid.indexAt(plane.position({0, static_cast<double>(row), 0})) - offset;
            for (Index column = tile.across.begin; column < tile.across.end; ++column)
                to.row(0, row)[column] = interpolate(from, start + perColumn * column).value_or(0);
        });
    }
    return result;
}

double bytesToSample(const Grid& grid, const Array& volume, Range known, const Grid& plane) {
    double bytes = 0;
    for (const Tile& tile : tilesOf(grid, volume, known, plane)) bytes += bytesOf(tile, volume);
    return bytes;
}

Volume reduceForRendering(const Grid& grid, const Array& volume, Range known, Progress& progress) {
    constexpr Index longestSide = 1024, mostVoxels = Index{1} << 25;
    const Vector3<Index> counts = countsOf(grid.size);
    Vector3<Index> box;
    Shape size;
    for (Index least = 1; size.count() == 0 || size.count() > mostVoxels; ++least) {
        for (int axis = 0; axis < 3; ++axis)
            box[axis] = std::min(std::max(least, ceilDiv(counts[axis], longestSide)), ceilDiv(counts[axis], 2));
        size = {ceilDiv(counts.x, box.x), ceilDiv(counts.y, box.y), ceilDiv(counts.z, box.z)};
    }
    const Vec3 scale = box.as<double>();
    Volume reduced{Array::zeros(size),
                   {size, scaled(grid.voxel, scale), grid.position((scale - Vec3{1, 1, 1}) / 2), grid.axes}};
    const Block to = reduced.values.block();
    const bool onDisk = !volume.inHostMemory();
    for (Index z = 0; z < size.planes; ++z) {
        progress.advance(static_cast<double>(z) / size.planes);
        const Range planes{std::max(z * box.z, known.begin), std::min((z + 1) * box.z, known.end)};
        if (planes.empty()) continue;
        Array slab = volume.planes(onDisk ? middleOf(planes, 1) : planes);
        if (volume.storage().decodesWholePlanes()) slab = inHostMemory(slab);
        tbb::parallel_for(Index{0}, size.rows, [&](Index y) {
            const Range rows{y * box.y, std::min((y + 1) * box.y, counts.y)};
            averageInto(inHostMemory(slab.rows(slab.inHostMemory() ? rows : middleOf(rows, 2))).block(), box.x,
                        to.row(z, y));
        });
    }
    return reduced;
}

}  // namespace tomodesk::gui
