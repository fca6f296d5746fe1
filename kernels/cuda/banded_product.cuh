// Parallel beam on tensor cores. Every slice has the same interpolation weights, so projecting and back-projecting
// are both sums, over lines, of a banded matrix times a dense one:
//
//     output[o, slice] += sum over bins of tent(sharpness * (position(o, line) - bin)) * data[line, bin, slice]
//
// To back-project, an output is a voxel, a line is a view and a bin is a detector column. To project, an output is a
// ray and a line is a row of voxels. A warp owns 64 outputs that lie close together, and 64 slices.
#pragma once

#include <algorithm>

#include "engine/core/range.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/launch.cuh"

namespace tomodesk::cuda::banded {

constexpr int groupSlices = 64, windowBins = 16, warps = 8, threads = 32 * warps;
/// Tensor cores truncate as they add, so longer sums would drift.
constexpr Index mostLines = 1024;

/// The data as halves, in the order in which a warp loads mma's B operands, so that it needs no shared memory.
/// A quad is four neighbouring bins of 64 slices, in four cache lines. Each line of data ends in a quad of zeros.
struct Packed {
    static constexpr int quadSize = 32;

    uint4* words;
    int lines, quads;

    __host__ __device__ int lineSize() const { return quads * quadSize; }
    __device__ uint4* group(int index) const { return words + Index{index} * lines * lineSize(); }
    /// In a line, slices 16 * part + laneGroup and that + 8. The turn keeps neighbouring lanes in different banks.
    __device__ static int at(int quad, int part, int laneGroup) {
        return quad * quadSize + part * 8 + (laneGroup + 2 * quad) % 8;
    }
};

/// A Source gives value(line, bin, slice), a gain(line) that suits it to half floats, and says whether neighbouring
/// lines or neighbouring bins are next to each other in memory.
template <class Source>
__global__ __launch_bounds__(threads) void pack(Source source, Packed packed, int firstLine, int bins, int firstSlice,
                                                int slices) {
    const int laneGroup = threadIdx.x % 32 / 8 + threadIdx.x / 32 % 2 * 4, part = threadIdx.x / 64,
              along = blockIdx.x * 8 + threadIdx.x % 8;
    const int line = source.linesAreAdjacent ? along : blockIdx.y, quad = source.linesAreAdjacent ? blockIdx.y : along;
    if (line >= packed.lines || quad >= packed.quads) return;
    const float gain = source.gain(firstLine + line);
    unsigned words[4];
#pragma unroll
    for (int n = 0; n < 4; ++n) {
        const int slice = firstSlice + blockIdx.z * groupSlices + part * 16 + n / 2 * 8 + laneGroup,
                  first = 4 * quad + n % 2 * 2;
        const auto value = [&](int bin) {
            return bin < bins && slice < slices ? gain * source.value(firstLine + line, bin, slice) : 0;
        };
        words[n] = bitsOf(__floats2half2_rn(value(first), value(first + 1)));
    }
    packed.group(blockIdx.z)[line * packed.lineSize() + Packed::at(quad, part, laneGroup)] = {words[0], words[1],
                                                                                              words[2], words[3]};
}

/// The bins that a warp's outputs touch in one line lie strictly between these.
struct Reach {
    float low, high;
};

/// 16 bins of one line, for 64 slices.
struct Window {
    uint4 words[4];
    int lane, firstBin;  ///< the lane that looked the line up
};

using Sums = float[4][groupSlices / 8][4];

template <class Outputs>
__device__ void addWindow(Sums& sums, const Outputs& outputs, const typename Outputs::Line& lookedUp, int firstLine,
                          const Window& window) {
    float distances[8];  // from this thread's first bin, times the sharpness
    const float sharpness = outputs.distances(lookedUp, window.lane, firstLine + window.lane,
                                              window.firstBin + threadIdx.x % 4 * 4, distances);
    const auto tents = [&](float distance, float bin) {
        const half2 pair = __floats2half2_rn(fmaf(-bin, sharpness, distance), fmaf(-bin - 1, sharpness, distance));
        return bitsOf(__hsub2_sat(__float2half2_rn(1), __habs2(pair)));
    };
#pragma unroll
    for (int m = 0; m < 4; ++m) {
        const float upper = distances[2 * m], lower = distances[2 * m + 1];
        const unsigned weights[4] = {tents(upper, 0), tents(lower, 0), tents(upper, 2), tents(lower, 2)};
#pragma unroll
        for (int part = 0; part < 4; ++part) {
            multiplyAdd(sums[m][2 * part], weights, window.words[part].x, window.words[part].y);
            multiplyAdd(sums[m][2 * part + 1], weights, window.words[part].z, window.words[part].w);
        }
    }
}

/// An Outputs is one thread's share of its warp's outputs: eight, the same in each group of four lanes. It has
///   Line, lookUp(line, reach)       what one lane works out about a line for the whole warp
///   distances(...)                  see addWindow; returns the sharpness
///   address(output), sliceStride(), gain(output)   where sums go; the address is null for a spare output
template <class Outputs>
__global__ __launch_bounds__(threads, 1) void multiply(typename Outputs::Arguments arguments, Packed packed,
                                                       int firstLine, int firstSlice, int slices, Write write) {
    const Outputs outputs(arguments);
    const int lane = threadIdx.x % 32, zeroQuad = packed.quads - 1;
    const uint4* words = packed.group(blockIdx.z);
    Sums sums = {};
    for (int first = 0; first < packed.lines; first += 32) {
        __syncthreads();  // warps that keep in step find each other's data in the L1 cache
        Reach reach{};
        const auto lookedUp = outputs.lookUp(firstLine + min(first + lane, packed.lines - 1), reach);
        const int lastBin = first + lane < packed.lines ? min(__float2int_ru(reach.high) - 1, 4 * zeroQuad - 1) : -1;
        for (int firstBin = max(__float2int_rd(reach.low) + 1, 0) & ~3;; firstBin += windowBins) {
            unsigned waiting = __ballot_sync(allLanes, firstBin <= lastBin);
            if (waiting == 0) break;
            // Past the last window this loads a spare one, which is cheaper than a branch.
            const auto load = [&](Window& window) {
                window.lane = max(__ffs(waiting) - 1, 0), waiting &= waiting - 1;
                window.firstBin = __shfl_sync(allLanes, firstBin, window.lane);
                const int quad = min((window.firstBin >> 2) + lane % 4, zeroQuad);
                const uint4* from = words + ((first + window.lane) * packed.lineSize() + Packed::at(quad, 0, lane / 4));
#pragma unroll
                for (int part = 0; part < 4; ++part) window.words[part] = __ldg(from + 8 * part);
            };
            // One window is loaded while the other is multiplied.
            Window even, odd;
            int left = __popc(waiting);
            load(even);
#pragma unroll 1
            for (; left >= 2; left -= 2) {
                load(odd);
                addWindow(sums, outputs, lookedUp, firstLine + first, even);
                load(even);
                addWindow(sums, outputs, lookedUp, firstLine + first, odd);
            }
            if (left == 1) addWindow(sums, outputs, lookedUp, firstLine + first, even);
        }
    }

    const int slice = firstSlice + blockIdx.z * groupSlices + lane % 4 * 2;
#pragma unroll
    for (int output = 0; output < 8; ++output) {
        float* result = outputs.address(output);
        if (result == nullptr) continue;
        const float gain = outputs.gain(output);
        float before[groupSlices / 4];
#pragma unroll
        for (int k = 0; k < groupSlices / 4; ++k) {
            const int at = slice + k / 2 * 8 + k % 2;
            before[k] = write == Write::add && at < slices ? result[at * outputs.sliceStride()] : 0;
        }
#pragma unroll
        for (int k = 0; k < groupSlices / 4; ++k) {
            const int at = slice + k / 2 * 8 + k % 2;
            if (at < slices)
                result[at * outputs.sliceStride()] =
                    fmaf(sums[output / 2][k / 2][output % 2 * 2 + k % 2], gain, before[k]);
        }
    }
}

struct Sizes {
    Index lines, bins, slices;
    dim3 blocks;  ///< of outputs, in x and y
};

/// Packs and multiplies, in pieces that suit the scratch memory and the length of a launch.
template <class Outputs, class Source>
void run(Device& device, const Source& source, const typename Outputs::Arguments& outputs, Sizes sizes, Write write,
         Progress& progress) {
    constexpr int instructionsPerUpdate = 4;
    const Index lineUpdates = Index{sizes.blocks.x} * sizes.blocks.y * warps * 64 * groupSlices;
    const Index groupLines = std::max<Index>(device.updatesPerLaunch(instructionsPerUpdate) / lineUpdates, 1);
    const Index linesEach = ceilDiv(sizes.lines, ceilDiv(sizes.lines, std::min(mostLines, groupLines)));
    Packed packed{nullptr, static_cast<int>(linesEach), static_cast<int>(ceilDiv(sizes.bins, 4) + 1)};
    const Index groupWords = linesEach * packed.lineSize();
    const Index scratch = device.scratchFor(Shape{sizes.bins, sizes.lines, sizes.slices}.bytes());
    const Index groups =
        std::clamp<Index>(std::min(scratch / (groupWords * Index{sizeof(uint4)}), groupLines / linesEach), 1,
                          ceilDiv(sizes.slices, groupSlices));
    const auto words = device.allocate<uint4>(groups * groupWords);
    packed.words = words.get();
    for (const Range lines : Range{0, sizes.lines}.split(linesEach))
        for (const Range slices : Range{0, sizes.slices}.split(groups * groupSlices)) {
            packed.lines = static_cast<int>(lines.size());
            const Index count = ceilDiv(slices.size(), groupSlices);
            const auto firstLine = static_cast<int>(lines.begin), firstSlice = static_cast<int>(slices.begin),
                       allSlices = static_cast<int>(sizes.slices);
            const dim3 packers = source.linesAreAdjacent ? blocksOf(ceilDiv(packed.lines, 8), packed.quads, count)
                                                         : blocksOf(ceilDiv(packed.quads, 8), packed.lines, count);
            launch(device, pack<Source>, {packers, threads}, source, packed, firstLine, static_cast<int>(sizes.bins),
                   firstSlice, allSlices);
            launch(device, multiply<Outputs>, {blocksOf(sizes.blocks.x, sizes.blocks.y, count), threads}, outputs,
                   packed, firstLine, firstSlice, allSlices, lines.begin == 0 ? write : Write::add);
            device.pace(progress,
                        (lines.begin + static_cast<double>(lines.size()) * slices.end / sizes.slices) / sizes.lines);
        }
}

/// Voxel (x, y) falls on column perX * x + perY * y + offset of a view, with a tent that is 2 / sharpness wide.
struct alignas(16) ColumnMap {
    float perX, perY, offset, sharpness;
};

/// The Outputs of a back-projection: 8 x 8 voxels to a warp, and 32 x 16 to a block.
class Voxels {
public:
    struct Arguments {
        const ColumnMap* maps;
        Block volume;
        HalfScale scale;
    };
    using Line = ColumnMap;

    static dim3 blocksFor(Shape size) { return blocksOf(ceilDiv(size.columns, 32), ceilDiv(size.rows, 16)); }

    __device__ explicit Voxels(const Arguments& arguments)
        : in_(arguments), x_(blockIdx.x * 32 + threadIdx.x / 32 % 4 * 8), y_(blockIdx.y * 16 + threadIdx.x / 128 * 8) {}

    __device__ Line lookUp(int view, Reach& reach) const {
        ColumnMap map = in_.maps[view];
        map.offset = fmaf(map.perX, x_, fmaf(map.perY, y_, map.offset));
        const float middle = map.offset + 3.5f * (map.perX + map.perY);
        const float radius = 3.5f * (fabsf(map.perX) + fabsf(map.perY)) + reciprocal(map.sharpness);
        reach = {middle - radius, middle + radius};
        return {map.perX * map.sharpness, map.perY * map.sharpness, map.offset, map.sharpness};
    }

    __device__ float distances(const Line& lookedUp, int lane, int, int bin, float (&result)[8]) const {
        const auto from = [lane](float value) { return __shfl_sync(allLanes, value, lane); };
        const float sharpness = from(lookedUp.sharpness), perY = from(lookedUp.perY);
        const float first = fmaf(from(lookedUp.perX), inWarpX(), (from(lookedUp.offset) - bin) * sharpness);
#pragma unroll
        for (int k = 0; k < 8; ++k) result[k] = fmaf(k, perY, first);
        return sharpness;
    }

    __device__ float* address(int output) const {
        const int x = x_ + inWarpX(), y = y_ + output;
        return x < in_.volume.shape.columns && y < in_.volume.shape.rows ? in_.volume.row(0, y) + x : nullptr;
    }
    __device__ Index sliceStride() const { return in_.volume.planeStride; }
    __device__ float gain(int) const { return 1 / in_.scale.gain(); }

private:
    __device__ static int inWarpX() { return threadIdx.x % 32 / 4; }

    const Arguments& in_;
    int x_, y_;
};

}  // namespace tomodesk::cuda::banded
