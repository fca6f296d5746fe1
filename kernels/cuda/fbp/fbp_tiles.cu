// FBP's back-projection for an upright detector. A block owns 16 x 16 lines of voxels along z and copies their
// footprint in each view to shared memory. A thread owns a line, which meets one column position at evenly spaced rows.
#include <algorithm>
#include <optional>

#include "kernels/base/range.hpp"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/tile_samplers.cuh"

namespace tomodesk::cuda {
namespace {

using namespace tiles;

/// An upright ViewMap, packed for three wide loads.
struct alignas(16) LineMap {
    float columnX, columnY, column, depthX;
    float depthY, depth, rowX, rowY;
    float rowZ, row, shiftZ, shift;
};

struct TileArguments {
    Texels texels;
    const LineMap* maps;
    unsigned views;
    Tiling tiling;
    Cylinder field;
    Block volume;
    Write write;
};

__device__ Line lineAt(const LineMap& map, float x, float y, float z) {
    const float scale = reciprocal(fmaf(map.depthX, x, fmaf(map.depthY, y, map.depth)));
    const float row = fmaf(map.rowX, x, fmaf(map.rowY, y, fmaf(map.rowZ, z, map.row)));
    return {fmaf(map.columnX, x, fmaf(map.columnY, y, map.column)) * scale,
            fmaf(row, scale, fmaf(map.shiftZ, z, map.shift)), fmaf(map.rowZ, scale, map.shiftZ), scale};
}

/// Its columns count words, of which a texel has `Words`.
template <int Words>
__device__ Window windowOf(const TileArguments& in, int view, float2 first, float2 last, float middleZ) {
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY, scale = 0;
    for (int corner = 0; corner < 4; ++corner) {
        const Line line = lineAt(in.maps[view], corner % 2 ? last.x : first.x, corner / 2 ? last.y : first.y, middleZ);
        const float reach = fabsf(line.rowStep) * (0.5f * in.tiling.depth);
        left = fminf(left, line.column - slack);
        right = fmaxf(right, line.column + slack);
        top = fminf(top, line.row - reach - slack);
        bottom = fmaxf(bottom, line.row + reach + slack);
        scale = fmaxf(scale, line.scale);
    }
    if (right <= -1 || left * Words >= in.texels.pitch || bottom <= 0 || top >= in.texels.rows) return {};
    const int column = Words * __float2int_rd(left) & ~3, row = __float2int_rd(top);
    const float columns = Words * floorf(right) + 2 - column, rows = floorf(bottom) + 2 - row;
    const Tiling& tiling = in.tiling;
    if (tiling.partial &&
        (columns > tiling.pitch || rows > tiling.rows || scale * scale * tiling.weightGain > largestWeight))
        return {.columns = -1};
    const bool inside = column >= 0 && row >= 0 && column + columns <= in.texels.pitch && row + rows <= in.texels.rows;
    return {static_cast<float>(column), static_cast<float>(row), static_cast<short>(columns), static_cast<short>(rows),
            inside ? row * in.texels.pitch + column : -1};
}

/// One warp copies strips of 32 words of a window, since each that took part would repeat the set-up. Eight threads
/// take a row.
__device__ void copyWindow(const TileArguments& in, int view, Window window, unsigned tile, int strip, int strips) {
    constexpr int rowsAtOnce = 4;
    const int pitch = in.texels.pitch, ownRow = threadIdx.x % 32 / 8, rows = window.rows - ownRow;
    const unsigned* image = in.texels.view(view);
#pragma unroll 1
    for (int column = 32 * strip + threadIdx.x % 8 * 4; column < window.columns; column += 32 * strips) {
        unsigned to = tile + (ownRow * in.tiling.pitch + column) * 4;
        const unsigned toStep = rowsAtOnce * in.tiling.pitch * 4;
        if (window.offset >= 0) {
            const unsigned* from = image + (window.offset + ownRow * pitch + column);
#pragma unroll 8
            for (int row = 0; row < rows; row += rowsAtOnce, from += rowsAtOnce * pitch, to += toStep)
                copyAsync(to, from, true);
            continue;
        }
        const int x = static_cast<int>(window.column) + column, top = static_cast<int>(window.row) + ownRow;
        const unsigned rowsInside = x >= 0 && x < pitch ? in.texels.rows : 0;
#pragma unroll 2
        for (int y = top; y < top + rows; y += rowsAtOnce, to += toStep)
            copyAsync(to, image + (y * pitch + x), static_cast<unsigned>(y) < rowsInside);
    }
}

__device__ __noinline__ float4 fourFromCard(Texels texels, int view, Line line, int first) {
    const float left = floorf(line.column), right = line.column - left;
    const auto at = [&](int k) {
        const float row = fmaf(first + k - 0.5f * deep, line.rowStep, line.row - 1);
        const float value = texels.at(view, static_cast<int>(left), row);
        return fmaf(right, texels.at(view, static_cast<int>(left) + 1, row) - value, value);
    };
    return {at(0), at(1), at(2), at(3)};
}

template <class Sampler, int PerStage, int Depth = deep>
__global__ __launch_bounds__(threads, Depth == deep ? 2 : 3) void backprojectTiles(TileArguments in, int firstPlane) {
    constexpr int words = Sampler::words, copiers = Depth == deep ? words : 2;
    auto* windows = reinterpret_cast<Window*>(dynamicShared());
    const unsigned tiles = sharedAddress(windows + mostViews), tileBytes = in.tiling.pitch * in.tiling.rows * 4;
    // A warp takes 8 x 4 lines, whose footprint is compact enough to avoid bank conflicts.
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, z = firstPlane + blockIdx.z * Depth;
    const int x = blockIdx.x * side + warp % 2 * 8 + lane % 8, y = blockIdx.y * side + warp / 2 * 4 + lane / 8;
    const Shape size = in.volume.shape;
    const float2 first{static_cast<float>(blockIdx.x * side), static_cast<float>(blockIdx.y * side)};
    if (in.field.misses({first.x, first.y, static_cast<float>(z)}, {side, side, Depth})) return;
    const float2 last{fminf(first.x + side - 1, size.columns - 1), fminf(first.y + side - 1, size.rows - 1)};
    const Vec3f middle{fminf(x, last.x), fminf(y, last.y), z + 0.5f * Depth};
    for (unsigned view = threadIdx.x; view < in.views; view += threads)
        windows[view] = windowOf<words>(in, view, first, last, middle.z);
    __syncthreads();

    const auto tileOf = [&](unsigned view) { return tiles + view % (2 * PerStage) * tileBytes; };
    const auto copyStage = [&](unsigned firstView) {
        // The warps take turns.
        const unsigned own = (threadIdx.x / 32 - copiers * firstView) % (threads / 32),
                       view = firstView + own / copiers;
        if (own < copiers * PerStage && view < in.views)
            copyWindow(in, view, windows[view], tileOf(view), own % copiers, copiers);
    };
    const Sampler sampler;
    Sums<Depth / 4> sums = {};
    copyStage(0);
#pragma unroll 1
    for (unsigned view = 0; view < in.views; ++view) {
        Line line = lineAt(in.maps[view], middle.x, middle.y, middle.z);
        if (view % PerStage == 0) {
            waitForCopies();
            __syncthreads();
            copyStage(view + PerStage);
        }
        const Window window = windows[view];
        if (window.columns == 0) continue;
        if (words == 1 && PerStage == 1 && Depth == deep &&
            window.columns < 0) {  // partial tilings take one view at a time
            const float weight = line.scale * line.scale * in.tiling.weightGain;
#pragma unroll
            for (int quad = 0; quad < Depth / 4; ++quad) {
                const auto [a, b, c, d] = fourFromCard(in.texels, view, line, 4 * quad);
                sums[quad][0] += weight * a, sums[quad][1] += weight * b, sums[quad][2] += weight * c,
                    sums[quad][3] += weight * d;
            }
            continue;
        }
        line.column = fmaf(window.column, -1.f / words, line.column);
        line.row -= window.row;
        sampler.add(sums, line, tileOf(view), in.tiling);
    }

    if (x >= size.columns || y >= size.rows) return;
    const float gain = 1 / (in.texels.scale.gain() * in.tiling.weightGain);
    float* result = in.volume.row(z, y) + x;
    const int planes = size.planes - z;
    const auto storeAll = [&](Write write) {
#pragma unroll
        for (int k = 0; k < Depth; ++k, result += in.volume.planeStride)
            if (k < planes) store(result, sums[k / 4][k % 4] * gain, write);
    };
    in.write == Write::add ? storeAll(Write::add) : storeAll(Write::replace);
}

template <class Sampler>
auto kernelFor(const Tiling& tiling) {
    return tiling.viewsPerStage == 2 ? backprojectTiles<Sampler, 2> : backprojectTiles<Sampler, 1>;
}

std::vector<LineMap> lineMaps(std::span<const ViewMap> maps, float columnsBefore) {
    std::vector<LineMap> packed;
    for (const auto& [column, row, distance, shift] : maps) {
        const Vec3f slope = column.slope + distance.slope * columnsBefore;
        // A detector's row is one less than its texel row.
        packed.push_back({slope.x, slope.y, column.offset + distance.offset * columnsBefore, distance.slope.x,
                          distance.slope.y, distance.offset, row.slope.x, row.slope.y, row.slope.z, row.offset,
                          shift.slope.z, shift.offset + 1});
    }
    return packed;
}

}  // namespace

bool backprojectFromTiles(Device& device, const FbpCall& call, Progress& progress) {
    constexpr Index leastPlanes = 10;  // below this, most of a thread's line would be wasted
    const Shape size = call.volume.shape;
    const FilteredImages& images = call.images;
    const bool exact = images.precision == Precision::exact;
    // Widening pays if a texel serves many voxels, and a launch still takes enough views to be worth its sums.
    const Index viewCount = images.shape.planes;
    const Index wideViews = device.scratchFor(2 * size.bytes()) / WideTexels::bytesPerView(images);
    const bool mayWiden =
        !exact && wideViews >= std::min<Index>(viewCount, 48) && size.count() >= 8 * images.shape.planeSize();
    const auto tiling =
        size.planes >= leastPlanes ? chooseTiling(device, call.maps, size, images.precision, mayWiden) : std::nullopt;
    if (!tiling || !FastSampler<false>::suits(*tiling)) return false;

    const Index depth = tiling->depth;
    const bool wide = tiling->words == WideSampler::words;
    const auto kernel = exact                               ? kernelFor<ExactSampler>(*tiling)
                        : wide                              ? backprojectTiles<WideSampler, 1>
                        : depth == shallow                  ? backprojectTiles<FastSampler<false>, 1, shallow>
                        : FastSampler<true>::suits(*tiling) ? kernelFor<FastSampler<true>>(*tiling)
                                                            : kernelFor<FastSampler<false>>(*tiling);
    const auto maps = device.upload<LineMap>(lineMaps(call.maps, wide ? WideTexels::columnsBefore : 0));
    const Index updates = device.updatesPerLaunch(exact ? 18 : 10);
    const Index viewsEach = std::clamp<Index>(updates / (size.planeSize() * depth), 1,
                                              wide ? std::min<Index>(wideViews, mostViews) : mostViews);
    for (const Range views : Range{0, viewCount}.split(ceilDiv(viewCount, ceilDiv(viewCount, viewsEach)))) {
        std::optional<WideTexels> widened;
        if (wide) widened.emplace(device, images, views);
        const TileArguments arguments{wide ? widened->words() : Texels::of(images, views.begin),
                                      maps.get() + views.begin,
                                      static_cast<unsigned>(views.size()),
                                      *tiling,
                                      call.field,
                                      call.volume,
                                      views.begin == 0 ? call.write : Write::add};
        const Index layers = std::clamp<Index>(updates / (size.planeSize() * depth * views.size()), 1, mostBlocks);
        for (const Range planes : Range{0, size.planes}.split(layers * depth)) {
            const dim3 blocks =
                blocksOf(ceilDiv(size.columns, side), ceilDiv(size.rows, side), ceilDiv(planes.size(), depth));
            launch(device, kernel, {blocks, threads, tiling->bytes()}, arguments, static_cast<int>(planes.begin));
            device.pace(progress,
                        (views.begin + static_cast<double>(views.size()) * planes.end / size.planes) / viewCount);
        }
    }
    return true;
}

}  // namespace tomodesk::cuda
