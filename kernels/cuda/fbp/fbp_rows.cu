// FBP's back-projection into thin grids whose slices each meet one row of a view: fan and parallel beam.
#include <algorithm>
#include <bit>

#include "kernels/base/range.hpp"
#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {
namespace {

/// A thread owns `perThread` voxels, 4 apart along y. A warp's loads then fall on 8 x 4 voxels, and so on few pixels.
constexpr int perThread = 16, width = 32, height = 64, threads = width * height / perThread;
/// Entries of zero before a row's first column.
constexpr int padding = 2;
/// Of those that a block keeps in shared memory.
constexpr int mostEntries = 3072, mostWindows = 32;

/// One slice's row in each view: for each column, its value and the next one's excess over it.
struct Rows {
    float2* entries;
    int views, length;  ///< the length is even
};

/// The part of a row that a block reads, and a ViewMap that counts voxels from the block's first.
struct alignas(16) Window {
    float columnX, columnY, column;
    unsigned address;  ///< where column 0 would be, less what rounding leaves in a float's bits
    float depthX, depthY, depth;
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

/// A warp starts copying a view's window to `address`.
__device__ Window openWindow(const Rows& rows, int view, const ViewMap& map, Vec3f first, unsigned address) {
    const int lane = threadIdx.x % 32;
    const Vec3f corner = first + Vec3f{lane % 2 * (width - 1.f), lane / 2 % 2 * (height - 1.f), 0};
    float low = map.column(corner) * reciprocal(map.depth(corner)), high = low;
    for (const int lanes : {1, 2}) {
        low = fminf(low, __shfl_xor_sync(allLanes, low, lanes));
        high = fmaxf(high, __shfl_xor_sync(allLanes, high, lanes));
    }
    const int begin = __float2int_rd(low - 0.5f) & ~1, count = __float2int_rd(high + 0.5f) + 1 - begin;
    for (int entry = 2 * lane; entry < count; entry += 64) {
        const int index = begin + padding + entry;
        const bool exists = index >= 0 && index < rows.length;
        copyAsync(address + entry * sizeof(float2), rows.entries + view * rows.length + (exists ? index : 0), exists);
    }
    return {map.column.slope.x, map.column.slope.y,
            map.column(first),  address - 8 * (__float_as_uint(signedWholeNumbers) + begin),
            map.depth.slope.x,  map.depth.slope.y,
            map.depth(first)};
}

__global__ __launch_bounds__(threads) void backprojectRows(Rows rows, const ViewMap* __restrict__ maps,
                                                           int windowLength, int windowCount, Cylinder field,
                                                           Block volume, int z, Write write) {
    const Vec3f first = Vector3<Index>{blockIdx.x * width, blockIdx.y * height, z}.as<float>();
    if (field.misses(first, {width, height, 1})) return;
    auto* windows = reinterpret_cast<Window*>(dynamicShared());
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int x = warp * 8 + lane % 8, y = lane / 8;
    float sums[perThread] = {};
    for (int firstView = 0; firstView < rows.views; firstView += windowCount) {
        const int count = min(windowCount, rows.views - firstView);
        __syncthreads();
        for (int view = warp; view < count; view += threads / 32) {
            const Window window =
                openWindow(rows, firstView + view, maps[firstView + view], first,
                           sharedAddress(windows + mostWindows) + view * windowLength * sizeof(float2));
            if (lane == 0) windows[view] = window;
        }
        waitForCopies();
        __syncthreads();
#pragma unroll 2
        for (int view = 0; view < count; ++view) {
            const Window window = windows[view];
            const float column = fmaf(window.columnX, x, fmaf(window.columnY, y, window.column));
            const float depth = fmaf(window.depthX, x, fmaf(window.depthY, y, window.depth));
#pragma unroll
            for (int k = 0; k < perThread; ++k) {
                const float scale = reciprocal(fmaf(4 * k, window.depthY, depth)),
                            scaled = fmaf(4 * k, window.columnY, column),
                            whole = __fmaf_rd(scaled, scale, signedWholeNumbers);
                const float2 entry =
                    *static_cast<const float2*>(__cvta_shared_to_generic(window.address + 8 * __float_as_uint(whole)));
                sums[k] = fmaf(scale * scale, fmaf(fmaf(scaled, scale, signedWholeNumbers - whole), entry.y, entry.x),
                               sums[k]);
            }
        }
    }
    const int column = blockIdx.x * width + x, row = blockIdx.y * height + y;
#pragma unroll
    for (int k = 0; k < perThread; ++k)
        if (column < volume.shape.columns && row + 4 * k < volume.shape.rows)
            store(volume.row(z, row + 4 * k) + column, sums[k], write);
}

/// How many columns a block can span in a view, or infinity if the kernel can't take that view.
float columnsSpanned(const ViewMap& map, Shape size) {
    constexpr float mostColumn = 0x1p19f;  // up to here, rounding moves a column by less than a half
    const Vec3f last =
        Vector3<Index>{roundUp(size.columns, width), roundUp(size.rows, height), size.planes - 1}.as<float>();
    float nearest = INFINITY, most = 0;
    for (int k = 0; k < (size.planes > 1 ? 8 : 4); ++k) {
        const Vec3f corner = scaled(last, Vector3<int>{k % 2, k / 2 % 2, k / 4}.as<float>());
        const float depth = map.depth(corner), column = map.column(corner);
        if (!(depth >= ViewMap::minimumDepth && std::abs(column) < mostColumn * depth)) return INFINITY;
        const Vec3f gradient = map.column.slope * depth - map.depth.slope * column;  // times the depth squared
        nearest = std::min(nearest, depth);
        most = std::max(most, width * std::abs(gradient.x) + height * std::abs(gradient.y));
    }
    return sliceMeetsOneRow(map) ? most / (nearest * nearest) : INFINITY;
}

}  // namespace

bool backprojectFromRows(Device& device, const FbpCall& call, Progress& progress) {
    constexpr Index mostViews = 1024;
    constexpr int instructionsPerUpdate = 15, margin = 6;
    const Shape size = call.volume.shape;
    float span = 0;
    for (const ViewMap& map : call.maps) span = std::max(span, columnsSpanned(map, size));
    if (!(span < mostEntries - margin)) return false;
    const auto windowLength = static_cast<int>(roundUp(static_cast<Index>(span) + margin, 2));
    const int windowCount = std::bit_floor<unsigned>(std::min(mostEntries / windowLength, mostWindows));
    const Index sharedBytes = mostWindows * Index{sizeof(Window)} + windowCount * windowLength * Index{sizeof(float2)};

    const FilteredImages& images = call.images;
    const auto length = static_cast<int>(roundUp(images.shape.columns + padding, 2));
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
                   {blocksOf(ceilDiv(size.columns, width), ceilDiv(size.rows, height)), threads, sharedBytes}, rows,
                   maps.get() + views.begin, windowLength, windowCount, call.field, call.volume, z,
                   views.begin == 0 ? call.write : Write::add);
            device.pace(progress, (z + static_cast<double>(views.end) / viewCount) / size.planes);
        }
    return true;
}

}  // namespace tomodesk::cuda
