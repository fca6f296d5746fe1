// FBP's back-projection into thin grids whose slices each meet one row of a view: fan and parallel beam.
#include <algorithm>

#include "engine/core/range.hpp"
#include "kernels/cuda/fbp.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {
namespace {

/// A thread owns `perThread` voxels, 4 apart along y. A warp's loads then fall on 8 x 4 voxels, and so on few pixels.
constexpr int perThread = 8, width = 32, height = 64, threads = width * height / perThread;
/// Entries of zero before a row's first column.
constexpr int padding = 2;

/// One slice's row in each view: for each column, its value and the next one's excess over it.
struct Rows {
    float2* entries;
    int views, length;
};

/// The level parts of a ViewMap. The column counts from the row's first entry, in shares of its last.
struct alignas(16) RowMap {
    float columnX, columnY, columnZ, column;
    float depthX, depthY, depthZ, depth;
};

/// A block to a view.
__global__ void pickRows(Texels texels, const ViewMap* maps, float z, Rows rows) {
    const float row = footprint(maps[blockIdx.x], {0, 0, z}).row, gain = 1 / texels.scale.gain();
    for (int entry = threadIdx.x; entry < rows.length; entry += blockDim.x) {
        const float here = texels.at(blockIdx.x, entry - padding, row),
                    next = texels.at(blockIdx.x, entry - padding + 1, row);
        rows.entries[blockIdx.x * rows.length + entry] = {gain * here, gain * (next - here)};
    }
}

__global__ __launch_bounds__(threads) void backprojectRows(Rows rows, const RowMap* __restrict__ maps, Cylinder field,
                                                           Block volume, int z, Write write) {
    if (field.misses(Vector3<Index>{blockIdx.x * width, blockIdx.y * height, z}.as<float>(), {width, height, 1}))
        return;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int x = blockIdx.x * width + warp % 4 * 8 + lane % 8, y = blockIdx.y * height + warp / 4 * 32 + lane / 8;
    const float span = rows.length - 1;
    const float2* row = rows.entries - __float_as_int(wholeNumbers);
    float sums[perThread] = {};
    for (int view = 0; view < rows.views; ++view, row += rows.length) {
        const RowMap map = maps[view];
        const float column = fmaf(map.columnX, x, fmaf(map.columnY, y, fmaf(map.columnZ, z, map.column)));
        const float depth = fmaf(map.depthX, x, fmaf(map.depthY, y, fmaf(map.depthZ, z, map.depth)));
        const auto* entries = reinterpret_cast<const float2*>(settled(&row->x));
#pragma unroll
        for (int k = 0; k < perThread; ++k) {
            const float scale = reciprocal(fmaf(4 * k, map.depthY, depth));
            const float share = __saturatef(fmaf(4 * k, map.columnY, column) * scale);
            const float whole = __fmaf_rd(share, span, wholeNumbers);
            const float2 entry = __ldg(entries + __float_as_int(whole));
            sums[k] = fmaf(scale * scale, fmaf(fmaf(share, span, wholeNumbers - whole), entry.y, entry.x), sums[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < perThread; ++k)
        if (x < volume.shape.columns && y + 4 * k < volume.shape.rows)
            store(volume.row(z, y + 4 * k) + x, sums[k], write);
}

bool isAhead(const ViewMap& map, Shape size) {
    const Vec3f reach =
        scaled(map.depth.slope, Vector3<Index>{size.columns - 1, size.rows - 1, size.planes - 1}.as<float>());
    return map.depth.offset + lesser(reach.x, 0.f) + lesser(reach.y, 0.f) + lesser(reach.z, 0.f) >=
           ViewMap::minimumDepth;
}

RowMap rowMapOf(const ViewMap& map, int length) {
    const auto share = [&](double column, double depth) {
        return static_cast<float>((column + padding * depth) / (length - 1));
    };
    const Affine &column = map.column, &depth = map.depth;
    return {share(column.slope.x, depth.slope.x),
            share(column.slope.y, depth.slope.y),
            share(column.slope.z, depth.slope.z),
            share(column.offset, depth.offset),
            depth.slope.x,
            depth.slope.y,
            depth.slope.z,
            depth.offset};
}

}  // namespace

bool backprojectFromRows(Device& device, const FbpCall& call, Progress& progress) {
    constexpr Index mostViews = 1024;
    constexpr int instructionsPerUpdate = 15;
    const Shape size = call.volume.shape;
    if (!std::ranges::all_of(call.maps,
                             [&](const ViewMap& map) { return sliceMeetsOneRow(map) && isAhead(map, size); }))
        return false;

    const FilteredImages& images = call.images;
    const auto length = static_cast<int>(images.shape.columns + padding + 1);
    std::vector<RowMap> rowMaps;
    for (const ViewMap& map : call.maps) rowMaps.push_back(rowMapOf(map, length));
    const auto levelMaps = device.upload<RowMap>(rowMaps);
    const auto maps = device.upload(call.maps);
    const Index viewCount = images.shape.planes;
    const Index viewsEach =
        std::clamp<Index>(std::min(device.updatesPerLaunch(instructionsPerUpdate) / size.planeSize(),
                                   device.scratchFor(0) / (length * Index{sizeof(float2)})),
                          1, std::min(viewCount, mostViews));
    const auto entries = device.allocate<float2>(viewsEach * length);
    for (int z = 0; z < size.planes; ++z)
        for (const Range views : Range{0, viewCount}.split(viewsEach)) {
            const Rows rows{entries.get(), static_cast<int>(views.size()), length};
            launch(device, pickRows, {blocksOf(views.size()), threads}, Texels::of(images, views.begin),
                   maps.get() + views.begin, static_cast<float>(z), rows);
            launch(device, backprojectRows,
                   {blocksOf(ceilDiv(size.columns, width), ceilDiv(size.rows, height)), threads}, rows,
                   levelMaps.get() + views.begin, call.field, call.volume, z,
                   views.begin == 0 ? call.write : Write::add);
            device.pace(progress, (z + static_cast<double>(views.end) / viewCount) / size.planes);
        }
    return true;
}

}  // namespace tomodesk::cuda
