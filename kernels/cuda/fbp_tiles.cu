// FBP's back-projection for an upright detector. A block owns 16 x 16 x 64 voxels and copies their footprint in each
// view to shared memory. A thread owns a line of voxels along z, which meets one column position at evenly spaced rows.
#include <algorithm>
#include <optional>

#include "engine/core/range.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int side = 16, depth = 64, threads = side * side;
constexpr int mostViews = 512;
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

/// The texels under a block in one view; none if `columns` is 0. It is negative if they don't suit a tile.
struct alignas(16) Window {
    float column, row;
    short columns, rows;
    int offset;  ///< of the first texel in its view, or -1 if the window hangs over an edge
};

struct Tiling {
    int pitch, rows;    ///< of a tile, in texels
    int viewsPerStage;  ///< 1 or 2; one stage is copied while the other is read
    float weightGain;
    /// Whether some blocks, close to the source, are left to read the card's memory.
    bool partial;

    Index bytes() const { return mostViews * sizeof(Window) + Index{8} * viewsPerStage * pitch * rows; }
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
    float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY, scale = 0;
    for (int corner = 0; corner < 4; ++corner) {
        const Line line = lineAt(in.maps[view], corner % 2 ? last.x : first.x, corner / 2 ? last.y : first.y, middleZ);
        const float reach = fabsf(line.rowStep) * (0.5f * depth);
        left = fminf(left, line.column - slack), right = fmaxf(right, line.column + slack);
        top = fminf(top, line.row - reach - slack), bottom = fmaxf(bottom, line.row + reach + slack);
        scale = fmaxf(scale, line.scale);
    }
    if (right <= -1 || left >= in.texels.pitch || bottom <= 0 || top >= in.texels.rows) return {};
    const int column = __float2int_rd(left) & ~3, row = __float2int_rd(top);
    const float columns = floorf(right) + 2 - column, rows = floorf(bottom) + 2 - row;
    const Tiling& tiling = in.tiling;
    if (tiling.partial &&
        (columns > tiling.pitch || rows > tiling.rows || scale * scale * tiling.weightGain > largestWeight))
        return {.columns = -1};
    const bool inside = column >= 0 && row >= 0 && column + columns <= in.texels.pitch && row + rows <= in.texels.rows;
    return {static_cast<float>(column), static_cast<float>(row), static_cast<short>(columns), static_cast<short>(rows),
            inside ? row * in.texels.pitch + column : -1};
}

/// One warp copies a window, since each that took part would repeat the set-up. Eight threads take a row.
__device__ void copyWindow(const TileArguments& in, int view, Window window, unsigned tile) {
    constexpr int rowsAtOnce = 4;
    const int pitch = in.texels.pitch, ownRow = threadIdx.x % 32 / 8, rows = window.rows - ownRow;
    const unsigned* image = in.texels.view(view);
#pragma unroll 1
    for (int column = threadIdx.x % 8 * 4; column < window.columns; column += 32) {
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

using Sums = float[depth / 4][4];

struct ExactSampler {
    __device__ void add(Sums& sums, Line line, unsigned tile, const Tiling& tiling) const {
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

    /// With this matrix, the tensor cores add both halves of each of a thread's own four pairs to its float sums.
    unsigned even = onesIf(0), odd = onesIf(1);

    __device__ static unsigned onesIf(unsigned parity) {
        const unsigned lane = threadIdx.x % 32;
        return settled(lane / 4 == lane % 4 * 2 + parity ? bitsOf(__float2half2_rn(1)) : 0);
    }

    static bool suits(const Tiling& tiling) { return tiling.rows <= bias && (!Small || tiling.pitch * 4 < 256); }

    __device__ void add(Sums& sums, Line line, unsigned tile, const Tiling& tiling) const {
        // left * wl + right * wr is (left + right * ratio) * wl, which lets wl share a product with the row's weight.
        const float whole = __fadd_rd(line.column, wholeNumbers);
        const float leftShare = fmaxf((whole - (wholeNumbers - 1)) - line.column, 0x1p-10f);
        const half2 ratio = __float2half2_rn((1 - leftShare) * reciprocal(leftShare));
        const float weight = leftShare * line.scale * line.scale * tiling.weightGain;
        // Eleven bits of the row's fraction f, read as a half, are f / 8192. These turn it into wl * (1, f - 1/2).
        const half2 slope = __floats2half2_rn(0, 8192 * weight), offset = __floats2half2_rn(weight, -0.5f * weight);
        const unsigned rowBytes = tiling.pitch * 4;
        const unsigned column = tile + (__float_as_uint(whole) - __float_as_uint(wholeNumbers)) * 4 -
                                (__float_as_uint(bias) >> fractionBits) * rowBytes;
        const float middle = line.row + (bias + 0x1p-12f);  // so that cutting the fraction rounds it
        const auto rowOf = [&](int k) { return __float_as_uint(fmaf(k - 0.5f * depth, line.rowStep, middle)); };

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

__device__ __noinline__ float4 fourFromCard(Texels texels, int view, Line line, int first) {
    const float left = floorf(line.column), right = line.column - left;
    const auto at = [&](int k) {
        const float row = fmaf(first + k - 0.5f * depth, line.rowStep, line.row - 1);
        const float value = texels.at(view, static_cast<int>(left), row);
        return fmaf(right, texels.at(view, static_cast<int>(left) + 1, row) - value, value);
    };
    return {at(0), at(1), at(2), at(3)};
}

template <class Sampler, int PerStage>
__global__ __launch_bounds__(threads, 2) void backprojectTiles(TileArguments in, int firstPlane) {
    auto* windows = reinterpret_cast<Window*>(dynamicShared());
    const unsigned tiles = sharedAddress(windows + mostViews), tileBytes = in.tiling.pitch * in.tiling.rows * 4;
    // A warp takes 8 x 4 lines, whose footprint is compact enough to avoid bank conflicts.
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, z = firstPlane + blockIdx.z * depth;
    const int x = blockIdx.x * side + warp % 2 * 8 + lane % 8, y = blockIdx.y * side + warp / 2 * 4 + lane / 8;
    const Shape size = in.volume.shape;
    const float2 first{static_cast<float>(blockIdx.x * side), static_cast<float>(blockIdx.y * side)};
    if (in.field.misses({first.x, first.y, static_cast<float>(z)}, {side, side, depth})) return;
    const float2 last{fminf(first.x + side - 1, size.columns - 1), fminf(first.y + side - 1, size.rows - 1)};
    const Vec3f middle{fminf(x, last.x), fminf(y, last.y), z + 0.5f * depth};
    for (unsigned view = threadIdx.x; view < in.views; view += threads)
        windows[view] = windowOf(in, view, first, last, middle.z);
    __syncthreads();

    const auto tileOf = [&](unsigned view) { return tiles + view % (2 * PerStage) * tileBytes; };
    const auto copyStage = [&](unsigned firstView) {
        // The warps take turns.
        const unsigned own = (threadIdx.x / 32 - firstView) % (threads / 32), view = firstView + own;
        if (own < PerStage && view < in.views) copyWindow(in, view, windows[view], tileOf(view));
    };
    const Sampler sampler;
    Sums sums = {};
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
        if (PerStage == 1 && window.columns < 0) {  // partial tilings take one view at a time
            const float weight = line.scale * line.scale * in.tiling.weightGain;
#pragma unroll
            for (int quad = 0; quad < depth / 4; ++quad) {
                const auto [a, b, c, d] = fourFromCard(in.texels, view, line, 4 * quad);
                sums[quad][0] += weight * a, sums[quad][1] += weight * b, sums[quad][2] += weight * c,
                    sums[quad][3] += weight * d;
            }
            continue;
        }
        line.column -= window.column, line.row -= window.row;
        sampler.add(sums, line, tileOf(view), in.tiling);
    }

    if (x >= size.columns || y >= size.rows) return;
    const float gain = 1 / (in.texels.scale.gain() * in.tiling.weightGain);
    float* result = in.volume.row(z, y) + x;
    const int planes = size.planes - z;
    const auto storeAll = [&](Write write) {
#pragma unroll
        for (int k = 0; k < depth; ++k, result += in.volume.planeStride)
            if (k < planes) store(result, sums[k / 4][k % 4] * gain, write);
    };
    in.write == Write::add ? storeAll(Write::add) : storeAll(Write::replace);
}

/// In pixels, the most that a block covers in any view if it lies between two voxels; and the depths of those.
struct Footprints {
    float width = 0, height = 0, nearest = INFINITY, farthest = 0;

    Footprints(std::span<const ViewMap> maps, Vec3f first, Vec3f last, Vec3f span) {
        for (const ViewMap& map : maps) {
            // A position n / d changes by (n' - d' n / d) / d for each voxel, and both factors peak at the corners.
            float near = INFINITY, across = 0, down = 0;
            for (int corner = 0; corner < 8; ++corner) {
                const Vec3f voxel{corner & 1 ? last.x : first.x, corner & 2 ? last.y : first.y,
                                  corner & 4 ? last.z : first.z};
                const float distance = map.depth(voxel);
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
    }

    /// Further apart, the weights would leave the range of half floats.
    float leastDepth() const { return std::max(nearest, farthest / 8); }
    bool areSmall() const { return width < 1024 && height < 1000; }
    Tiling tiling(float leastDepth, bool partial) const {
        // Rows that start 12 banks apart keep a warp's three or four rows out of each other's way.
        int pitch = static_cast<int>(roundUp(static_cast<Index>(width + 4 * slack) + 6, 4));
        while (pitch % 32 != 12 && pitch % 32 != 20) pitch += 4;
        return {pitch, static_cast<int>(height + 4 * slack) + 3, 1, largestWeight * leastDepth * leastDepth, partial};
    }
};

/// Tiles that hold the footprint of any block in any view or, failing that, of most.
std::optional<Tiling> chooseTiling(const Device& device, std::span<const ViewMap> maps, Shape size) {
    for (const ViewMap& map : maps)
        if (!map.upright() || map.rowShift.slope.x != 0 || map.rowShift.slope.y != 0) return std::nullopt;
    const Vec3f last = Vector3<Index>{size.columns - 1, size.rows - 1, roundUp(size.planes, depth)}.as<float>();
    const Vec3f span{lesser<float>(side - 1, last.x), lesser<float>(side - 1, last.y), depth};
    const Footprints all(maps, {}, last, span);
    if (all.nearest < ViewMap::minimumDepth) return std::nullopt;

    const cudaDeviceProp& card = device.properties();
    const auto roomForOne = static_cast<Index>(card.sharedMemPerBlockOptin);
    const auto roomForTwo = static_cast<Index>(card.sharedMemPerMultiprocessor / 2 - card.reservedSharedMemPerBlock);
    if (all.areSmall() && all.nearest == all.leastDepth()) {
        Tiling tiling = all.tiling(all.nearest, false);
        tiling.viewsPerStage = 2;
        if (tiling.bytes() > roomForTwo) tiling.viewsPerStage = 1;
        if (tiling.bytes() <= roomForOne) return tiling;
    }
    // In a wide cone, the largest footprints are those of the few blocks that pass close to the source.
    for (const Index room : {roomForTwo, roomForOne})
        for (float margin = 0.05f; margin < 0.32f; margin += 0.025f) {
            const Footprints inner(maps, last * margin, last * (1 - margin), span);
            if (!inner.areSmall()) continue;
            if (const Tiling tiling = inner.tiling(all.leastDepth(), true); tiling.bytes() <= room) return tiling;
        }
    return std::nullopt;
}

template <class Sampler>
auto kernelFor(const Tiling& tiling) {
    return tiling.viewsPerStage == 2 ? backprojectTiles<Sampler, 2> : backprojectTiles<Sampler, 1>;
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
    const auto kernel = exact                               ? kernelFor<ExactSampler>(*tiling)
                        : FastSampler<true>::suits(*tiling) ? kernelFor<FastSampler<true>>(*tiling)
                                                            : kernelFor<FastSampler<false>>(*tiling);
    const auto maps = device.upload<LineMap>(lineMaps(call.maps));
    const Index viewCount = images.shape.planes, updates = device.updatesPerLaunch(exact ? 18 : 10);
    const Index viewsEach = std::clamp<Index>(updates / (size.planeSize() * depth), 1, mostViews);
    for (const Range views : Range{0, viewCount}.split(ceilDiv(viewCount, ceilDiv(viewCount, viewsEach)))) {
        const TileArguments arguments{Texels::of(images, views.begin),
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
