// FBP's back-projection for an upright detector. A block owns 16 x 16 x 64 voxels and copies their footprint in each
// view to shared memory. A thread owns a line of voxels along z, which meets one column position at evenly spaced rows.
#include <algorithm>
#include <optional>

#include "engine/core/range.hpp"
#include "kernels/cuda/fbp.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int side = 16, depth = 64, threads = side * side;
constexpr int mostViews = 256;
/// Rounding may put a thread's position this far, in pixels, outside those of its block's corners.
constexpr float slack = 0.05f;
/// The largest weight as a half: 8,192 times it must be finite.
constexpr float largestWeight = 4;

/// An upright ViewMap, packed for three wide loads.
struct alignas(16) LineMap {
    float columnX, columnY, column, depthX;
    float depthY, depth, rowX, rowY;
    float rowZ, row, shiftZ, shift;
};

/// The texels under a block in one view; none if `columns` is 0.
struct alignas(16) Window {
    int column, row, columns, rows;
};

struct Tiling {
    int pitch, rows;    ///< of a tile, in texels
    int viewsPerStage;  ///< one stage is copied while the other is read
    float weightGain;
};

struct TileArguments {
    const unsigned* texels;
    int texelPitch, texelRows;
    const LineMap* maps;
    int views;
    Tiling tiling;
    HalfScale scale;
    Block volume;
    Write write;
};

/// Where a line of voxels falls, in texels: `row` is that of the voxel at z.
struct Line {
    float column, row, rowStep, scale;
};

__device__ Line lineAt(const LineMap& map, float x, float y, float z) {
    const float scale = reciprocal(fmaf(map.depthX, x, fmaf(map.depthY, y, map.depth)));
    const float row = fmaf(map.rowX, x, fmaf(map.rowY, y, fmaf(map.rowZ, z, map.row)));
    return {fmaf(map.columnX, x, fmaf(map.columnY, y, map.column)) * scale,
            fmaf(row, scale, fmaf(map.shiftZ, z, map.shift)), fmaf(map.rowZ, scale, map.shiftZ), scale};
}

__device__ Window windowOf(const TileArguments& in, int view, float2 first, float2 last, float middleZ) {
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    for (int corner = 0; corner < 4; ++corner) {
        const Line line = lineAt(in.maps[view], corner % 2 ? last.x : first.x, corner / 2 ? last.y : first.y, middleZ);
        const float reach = fabsf(line.rowStep) * (0.5f * depth);
        left = fminf(left, line.column - slack), right = fmaxf(right, line.column + slack);
        top = fminf(top, line.row - reach - slack), bottom = fmaxf(bottom, line.row + reach + slack);
    }
    if (right <= -1 || left >= in.texelPitch || bottom <= 0 || top >= in.texelRows) return {};
    const int column = __float2int_rd(left) & ~3, row = __float2int_rd(top);
    return {column, row, __float2int_rd(right) + 2 - column, __float2int_rd(bottom) + 2 - row};
}

/// Eight threads copy a row of a window, four texels at a time.
__device__ void copyWindow(const TileArguments& in, int view, Window window, unsigned tile, int thread,
                           int rowsAtOnce) {
    const unsigned* image = in.texels + Index{view} * in.texelRows * in.texelPitch;
    for (int column = thread % 8 * 4; column < window.columns; column += 32) {
        const unsigned rowsInside =
            static_cast<unsigned>(window.column + column) < static_cast<unsigned>(in.texelPitch) ? in.texelRows : 0;
        const unsigned* from = image + Index{window.row + thread / 8} * in.texelPitch + (window.column + column);
        unsigned to = tile + (thread / 8 * in.tiling.pitch + column) * 4;
#pragma unroll 1
        for (int row = window.row + thread / 8; row < window.row + window.rows; row += rowsAtOnce) {
            copyAsync(to, from, static_cast<unsigned>(row) < rowsInside);
            from += rowsAtOnce * in.texelPitch, to += rowsAtOnce * in.tiling.pitch * 4;
        }
    }
}

using Sums = float[depth / 4][4];

struct ExactSampler {
    __device__ static void add(Sums& sums, Line line, unsigned tile, const Tiling& tiling) {
        constexpr float wholeNumbers = 0x1p23f;  // adding it leaves the floor in the low bits
        const float left = floorf(line.column), weight = line.scale * line.scale * tiling.weightGain;
        const float rightWeight = (line.column - left) * weight, leftWeight = weight - rightWeight;
        const unsigned rowBytes = tiling.pitch * 4;
        const unsigned column = tile + static_cast<int>(left) * 4 - __float_as_uint(wholeNumbers) * rowBytes;
        const auto along = [&](unsigned at) {
            return __uint_as_float(loadShared(at)) * leftWeight + __uint_as_float(loadShared(at + 4)) * rightWeight;
        };
#pragma unroll
        for (int k = 0; k < depth; ++k) {
            const float row = fmaf(k - 0.5f * depth, line.rowStep, line.row), whole = __fadd_rd(row, wholeNumbers);
            const unsigned at = column + __float_as_uint(whole) * rowBytes;
            const float upper = along(at);
            sums[k / 4][k % 4] += fmaf(row - (whole - wholeNumbers), along(at + rowBytes) - upper, upper);
        }
    }
};

/// Under nine instructions for a bilinear sample. A `Small` tile saves one.
template <bool Small>
struct FastSampler {
    /// Adding `bias` to a row makes its low bits a fixed-point number.
    static constexpr int fractionBits = Small ? 16 : 13;
    static constexpr float bias = 1 << (23 - fractionBits);

    static bool suits(const Tiling& tiling) { return tiling.rows <= bias && (!Small || tiling.pitch * 4 < 256); }

    __device__ static void add(Sums& sums, Line line, unsigned tile, const Tiling& tiling) {
        // left * wl + right * wr is (left + right * ratio) * wl, which lets wl share a product with the row's weight.
        const float left = floorf(line.column), leftShare = fmaxf(1 - (line.column - left), 0x1p-10f);
        const half2 ratio = __float2half2_rn((1 - leftShare) * reciprocal(leftShare));
        const float weight = leftShare * line.scale * line.scale * tiling.weightGain;
        // Eleven bits of the row's fraction f, read as a half, are f / 8192. These turn it into wl * (1, f - 1/2).
        const half2 slope = __floats2half2_rn(0, 8192 * weight), offset = __floats2half2_rn(weight, -0.5f * weight);
        const unsigned rowBytes = tiling.pitch * 4;
        const unsigned column = tile + static_cast<int>(left) * 4 - (__float_as_uint(bias) >> fractionBits) * rowBytes;
        const float middle = line.row + (bias + 0x1p-12f);  // so that cutting the fraction rounds it
        const auto rowOf = [&](int k) { return __float_as_uint(fmaf(k - 0.5f * depth, line.rowStep, middle)); };

        // With this matrix, the tensor cores add both halves of each of a thread's own four pairs to its float sums.
        const unsigned lane = threadIdx.x % 32, ones = bitsOf(__float2half2_rn(1));
        const unsigned even = lane / 4 == lane % 4 * 2 ? ones : 0, odd = lane / 4 == lane % 4 * 2 + 1 ? ones : 0;
        const auto sample = [&](unsigned row, half2 fraction) {
            const unsigned at =
                Small ? __dp2a_lo(row, rowBytes << 8, column) : (row >> fractionBits) * rowBytes + column;
            const half2 texel = __hfma2(halvesOf(loadShared(at + 4)), ratio, halvesOf(loadShared(at)));
            return bitsOf(__hmul2(texel, __hfma2(fraction, slope, offset)));
        };
#pragma unroll
        for (int quad = 0; quad < depth / 4; ++quad) {
            unsigned terms[4];
#pragma unroll
            for (int pair = 0; pair < 2; ++pair) {
                const unsigned first = rowOf(4 * quad + 2 * pair), second = rowOf(4 * quad + 2 * pair + 1);
                const half2 fractions =
                    halvesOf(__byte_perm(first, second, 0x5410) >> (fractionBits - 11) & 0x07ff07ff);
                terms[pair] = sample(first, __low2half2(fractions));
                terms[pair + 2] = sample(second, __high2half2(fractions));
            }
            multiplyAdd(sums[quad], terms, even, odd);
        }
    }
};

template <class Sampler>
__global__ __launch_bounds__(threads, 2) void backprojectTiles(TileArguments in, int firstPlane) {
    auto* windows = reinterpret_cast<Window*>(dynamicShared());
    const unsigned tiles = sharedAddress(windows + mostViews), tileBytes = in.tiling.pitch * in.tiling.rows * 4;
    // A warp takes 8 x 4 lines, whose footprint is compact enough to avoid bank conflicts.
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, z = firstPlane + blockIdx.z * depth;
    const int x = blockIdx.x * side + warp % 2 * 8 + lane % 8, y = blockIdx.y * side + warp / 2 * 4 + lane / 8;
    const Shape size = in.volume.shape;
    const float2 first{static_cast<float>(blockIdx.x * side), static_cast<float>(blockIdx.y * side)};
    const float2 last{fminf(first.x + side - 1, size.columns - 1), fminf(first.y + side - 1, size.rows - 1)};
    const Vec3f middle{fminf(x, last.x), fminf(y, last.y), z + 0.5f * depth};
    for (int view = threadIdx.x; view < in.views; view += threads)
        windows[view] = windowOf(in, view, first, last, middle.z);
    __syncthreads();

    const int perStage = in.tiling.viewsPerStage, copiers = threads / perStage;
    const int copiedView = threadIdx.x / copiers, copier = threadIdx.x % copiers;
    const auto tileOf = [&](int view) { return tiles + (view & (2 * perStage - 1)) * tileBytes; };
    const auto copyStage = [&](int firstView) {
        const int view = firstView + copiedView;
        if (view < in.views) copyWindow(in, view, windows[view], tileOf(view), copier, copiers / 8);
    };
    Sums sums = {};
    copyStage(0);
#pragma unroll 1
    for (int view = 0; view < in.views; ++view) {
        Line line = lineAt(in.maps[view], middle.x, middle.y, middle.z);
        if ((view & (perStage - 1)) == 0) {
            waitForCopies();
            __syncthreads();
            copyStage(view + perStage);
        }
        const Window window = windows[view];
        if (window.columns == 0) continue;
        line.column -= window.column, line.row -= window.row;
        Sampler::add(sums, line, tileOf(view), in.tiling);
    }

    if (x >= size.columns || y >= size.rows) return;
    const float gain = 1 / (in.scale.gain() * in.tiling.weightGain);
    float* result = in.volume.row(z, y) + x;
    const int planes = size.planes - z;
#pragma unroll
    for (int k = 0; k < depth; ++k) {
        sums[k / 4][k % 4] *= gain;
        if (in.write == Write::add && k < planes) sums[k / 4][k % 4] += result[k * in.volume.planeStride];
    }
#pragma unroll
    for (int k = 0; k < depth; ++k)
        if (k < planes) result[k * in.volume.planeStride] = sums[k / 4][k % 4];
}

/// Tiles that hold the footprint of any block in any view, if the card has room for them.
std::optional<Tiling> chooseTiling(const Device& device, std::span<const ViewMap> maps, Shape size) {
    const Vec3f last = Vector3<Index>{size.columns - 1, size.rows - 1, roundUp(size.planes, depth)}.as<float>();
    const Vec3f span{lesser<float>(side - 1, last.x), lesser<float>(side - 1, last.y), depth};
    float width = 0, height = 0, nearest = INFINITY, farthest = 0;
    for (const ViewMap& map : maps) {
        if (!map.upright() || map.rowShift.slope.x != 0 || map.rowShift.slope.y != 0) return std::nullopt;
        // A position n / d changes by (n' - d' n / d) / d for each voxel, and both factors peak at the grid's corners.
        float near = INFINITY, across = 0, down = 0;
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3f voxel{corner & 1 ? last.x : 0, corner & 2 ? last.y : 0, corner & 4 ? last.z : 0};
            const float distance = map.depth(voxel);
            if (distance < ViewMap::minimumDepth) return std::nullopt;
            const auto change = [&](const Affine& numerator) {
                const Vec3f each = scaled(numerator.slope - map.depth.slope * (numerator(voxel) / distance), span);
                return std::abs(each.x) + std::abs(each.y) + std::abs(each.z);
            };
            near = std::min(near, distance), farthest = std::max(farthest, distance);
            across = std::max(across, change(map.column)), down = std::max(down, change(map.row));
        }
        nearest = std::min(nearest, near), width = std::max(width, across / near);
        height = std::max(height, down / near + std::abs(map.rowShift.slope.z) * depth);
    }
    // Further apart, the weights would leave the range of half floats.
    if (farthest > 8 * nearest || width > 1024 || height > 1024) return std::nullopt;

    // Rows that start 12 banks apart keep a warp's three or four rows out of each other's way.
    int pitch = static_cast<int>(roundUp(static_cast<Index>(width + 4 * slack) + 6, 4));
    while (pitch % 32 != 12 && pitch % 32 != 20) pitch += 4;
    const int rows = static_cast<int>(height + 4 * slack) + 3;
    const cudaDeviceProp& card = device.properties();
    const auto fits = [&](int views, std::size_t room) {
        return mostViews * sizeof(Window) + std::size_t{8} * views * pitch * rows <= room;
    };
    const std::size_t roomForTwoBlocks = card.sharedMemPerMultiprocessor / 2 - card.reservedSharedMemPerBlock;
    if (!fits(1, card.sharedMemPerBlockOptin)) return std::nullopt;
    return Tiling{pitch, rows,
                  fits(4, roomForTwoBlocks)   ? 4
                  : fits(2, roomForTwoBlocks) ? 2
                                              : 1,
                  largestWeight * nearest * nearest};
}

std::vector<LineMap> lineMaps(std::span<const ViewMap> maps) {
    std::vector<LineMap> packed;
    for (const auto& [column, row, distance, shift] : maps)  // a detector's row is one less than its texel row
        packed.push_back({column.slope.x, column.slope.y, column.offset, distance.slope.x, distance.slope.y,
                          distance.offset, row.slope.x, row.slope.y, row.slope.z, row.offset, shift.slope.z,
                          shift.offset + 1});
    return packed;
}

}  // namespace

bool backprojectFromTiles(Device& device, const FbpCall& call, Progress& progress) {
    constexpr Index leastPlanes = 10;  // below this, most of a thread's line would be wasted
    const Shape size = call.volume.shape;
    const auto tiling = size.planes >= leastPlanes ? chooseTiling(device, call.maps, size) : std::nullopt;
    if (!tiling || !FastSampler<false>::suits(*tiling)) return false;

    const FilteredImages& images = call.images;
    const bool exact = images.precision == Precision::exact;
    const auto kernel = exact                               ? backprojectTiles<ExactSampler>
                        : FastSampler<true>::suits(*tiling) ? backprojectTiles<FastSampler<true>>
                                                            : backprojectTiles<FastSampler<false>>;
    const auto sharedBytes = static_cast<Index>(mostViews * sizeof(Window)) +
                             Index{8} * tiling->viewsPerStage * tiling->pitch * tiling->rows;
    const auto maps = device.upload<LineMap>(lineMaps(call.maps));
    const Index viewCount = images.shape.planes, updates = device.updatesPerLaunch(exact ? 18 : 10);
    const Index viewsEach = std::clamp<Index>(updates / (size.planeSize() * depth), 1, mostViews);
    for (const Range views : Range{0, viewCount}.split(ceilDiv(viewCount, ceilDiv(viewCount, viewsEach)))) {
        const TileArguments arguments{images.view(views.begin),
                                      static_cast<int>(images.pitch),
                                      static_cast<int>(images.texelRows()),
                                      maps.get() + views.begin,
                                      static_cast<int>(views.size()),
                                      *tiling,
                                      {images.largest.get(), images.target},
                                      call.volume,
                                      views.begin == 0 ? call.write : Write::add};
        const Index layers = std::clamp<Index>(updates / (size.planeSize() * depth * views.size()), 1, mostBlocks);
        for (const Range planes : Range{0, size.planes}.split(layers * depth)) {
            const dim3 blocks =
                blocksOf(ceilDiv(size.columns, side), ceilDiv(size.rows, side), ceilDiv(planes.size(), depth));
            launch(device, kernel, {blocks, threads, sharedBytes}, arguments, static_cast<int>(planes.begin));
            device.pace(progress,
                        (views.begin + static_cast<double>(views.size()) * planes.end / size.planes) / viewCount);
        }
    }
    return true;
}

}  // namespace tomodesk::cuda
