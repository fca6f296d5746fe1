// Parallel beam on tensor cores. Every slice has the same interpolation weights, so projecting and back-projecting
// are both sums, over lines, of a banded matrix times a dense one:
//
//     output[o, slice] += sum over bins of tent(sharpness * (position(o, line) - bin)) * data[line, bin, slice]
//
// To back-project, an output is a voxel, a line is a view and a bin is a detector column. To project, an output is a
// ray and a line is a row of voxels. Four warps own a patch of 64 outputs that lie close together, in 64 or 128 slices.
#pragma once

#include <algorithm>

#include "engine/core/range.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/window_product.cuh"

namespace tomodesk::cuda::banded {

/// A patch is 8 runs of 8 outputs. A thread has one place in two of those runs.
constexpr int windowBins = 16, patchOutputs = 64, patches = 4, warps = 4 * patches, threads = 32 * warps;
constexpr int packers = 256;
/// Tensor cores truncate as they add, so longer sums would drift.
constexpr Index mostLines = 1024;

__device__ inline int ownPatch() {
    return threadIdx.x / 128;
}
__device__ inline int ownRun(int output) {
    return threadIdx.x / 32 % 4 * 2 + output;
}
__device__ inline int placeInRun() {
    return threadIdx.x % 32 / 4;
}

/// The data as halves: [group of slices][line][bin][eight slices].
struct Packed {
    uint4* words;
    int lines, bins, eights;

    __device__ uint4* at(int group, int line, int bin) const {
        return words + ((group * lines + line) * bins + bin) * eights;
    }
};

/// A Source gives value(line, bin, slice), a gain(line) that suits it to half floats, and says whether neighbouring
/// lines or neighbouring bins are next to each other in memory.
template <class Source>
__global__ __launch_bounds__(packers) void pack(Source source, Packed packed, int firstLine, int firstSlice,
                                                int slices) {
    const int across = packers / packed.eights, along = blockIdx.x * across + threadIdx.x / 2 % across;
    const int eight = threadIdx.x / 2 / across * 2 + threadIdx.x % 2;  // two lanes fill a sector of memory
    const int line = source.linesAreAdjacent ? along : blockIdx.y, bin = source.linesAreAdjacent ? blockIdx.y : along;
    if (line >= packed.lines || bin >= packed.bins) return;
    const float gain = source.gain(firstLine + line);
    const int first = firstSlice + (blockIdx.z * packed.eights + eight) * 8;
    const auto value = [&](int k) {
        return first + k < slices ? gain * source.value(firstLine + line, bin, first + k) : 0;
    };
    const auto pair = [&](int k) { return bitsOf(__floats2half2_rn(value(k), value(k + 1))); };
    packed.at(blockIdx.z, line, bin)[eight] = {pair(0), pair(2), pair(4), pair(6)};
}

/// The bins that some outputs touch in one line lie strictly between these.
struct Reach {
    float low, high;
};

/// None if last < first.
struct Bins {
    int first, last;

    /// Those past the end of the line are zero, and a window may hang over into them.
    __device__ static Bins within(Reach reach, int count) {
        const int first = __float2int_rd(clamped<float>(reach.low, -1, count)) + 1;
        return {first, first < count ? __float2int_ru(clamped<float>(reach.high, -1, count + windowBins)) - 1 : -1};
    }
};

/// What one lane works out about a line for its warp.
struct alignas(16) LineTask {
    float4 positions;  ///< as the Outputs like them
    Bins starts;       ///< of its windows
    unsigned address;  ///< that bin 0 would have in shared memory
};

/// What a block keeps in shared memory before its lines.
struct Plan {
    Bins reached[mostLines];
    LineTask tasks[warps][32];
};

/// How a block keeps its lines in shared memory. One stage is copied while the other is multiplied.
struct Staging {
    int linesPerStage;  ///< 1, 2, 4 or 8
    /// Of a line, the windows that start in this many bins, a multiple of 8. A block that reaches further makes several
    /// passes.
    int starts;

    __host__ __device__ unsigned panelBytes() const { return (starts + windowBins) * WindowData::rowBytes; }
    __host__ __device__ unsigned lineBytes(int eights) const { return eights / 8 * panelBytes(); }
    Index bytes(int eights) const {
        return Index{sizeof(Plan)} + WindowData::alignment + 2 * linesPerStage * lineBytes(eights);
    }
};

/// The address of the first staged line.
__device__ inline unsigned firstSlot() {
    return (sharedAddress(dynamicShared() + sizeof(Plan)) + WindowData::alignment - 1) & -WindowData::alignment;
}

/// Which part of the product a launch adds.
struct Part {
    int firstLine, firstSlice, slices;
    Write write;
};

template <int Eights, class Outputs>
__device__ void addWindow(float (&sums)[Eights][4], const Outputs& outputs, const LineTask& task, int start,
                          Staging staging) {
    float2 distances;  // from this thread's first bin, times the sharpness
    const float sharpness = outputs.distances(task.positions, start + threadIdx.x % 4 * 2, distances);
    const auto tents = [&](float distance) {
        return bitsOf(__hsub2_sat(__float2half2_rn(1), __habs2(__floats2half2_rn(distance, distance - sharpness))));
    };
    multiplyWindow(sums,
                   {tents(distances.x), tents(distances.y), tents(fmaf(-8, sharpness, distances.x)),
                    tents(fmaf(-8, sharpness, distances.y))},
                   {task.address + start * WindowData::rowBytes, staging.panelBytes()});
}

/// Adds the windows that start `skipped` bins or more into the block's reach, as far as the staging goes.
template <int Eights, class Outputs>
__device__ void addPass(float (&sums)[Eights][4], const Outputs& outputs, const Packed& packed, Staging staging,
                        int firstLine, int skipped) {
    Plan& plan = *reinterpret_cast<Plan*>(dynamicShared());
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, perStage = staging.linesPerStage;
    const auto slotOf = [&](int line) { return firstSlot() + (line & (2 * perStage - 1)) * staging.lineBytes(Eights); };
    // 64 threads copy 8 bins of a line at a time.
    const int teams = threads / 64 / perStage, ownLine = threadIdx.x / 64 & (perStage - 1);
    const int ownBin = threadIdx.x / 64 / perStage * 8 + threadIdx.x / 8 % 8;
    const unsigned ownPlace = settled(WindowData::at(ownBin * WindowData::rowBytes, threadIdx.x % 8));
    const auto copyStage = [&](int stage) {
        const int line = stage + ownLine;
        if (line >= packed.lines) return;
        const Bins reached = plan.reached[line];
        const int first = reached.first + skipped, last = min(reached.last, first + staging.starts + windowBins - 1);
        const uint4* from = packed.at(blockIdx.z, line, first + ownBin) + threadIdx.x % 8;
        unsigned to = slotOf(line) + ownPlace;
#pragma unroll 1
        for (int bin = first + ownBin; bin <= last; bin += 8 * teams) {
#pragma unroll
            for (int panel = 0; panel < Eights / 8; ++panel)
                copyAsync(to + panel * staging.panelBytes(), from + 8 * panel, bin < packed.bins);
            from += 8 * teams * Eights, to += teams * WindowData::alignment;
        }
    };
    copyStage(0);
    for (int first = 0; first < packed.lines; first += 32) {
        const int own = min(first + lane, packed.lines - 1), staged = plan.reached[own].first + skipped;
        Reach reach{};
        const float4 positions = outputs.lookUp(firstLine + own, reach);
        const Bins needed = Bins::within(reach, packed.bins);
        int start = max(needed.first, plan.reached[own].first);
        start += max(staged - start + windowBins - 1, 0) / windowBins * windowBins;
        const int last = first + lane == own ? min(min(needed.last, packed.bins - 1), staged + staging.starts - 1) : -1;
        __syncwarp();
        plan.tasks[warp][lane] = {positions, {start, last}, slotOf(own) - staged * WindowData::rowBytes};
        const LineTask* next = plan.tasks[warp];
#pragma unroll 1
        for (int stage = first; stage < min(first + 32, packed.lines); stage += perStage) {
            waitForCopies();
            publishWindowData();
            __syncthreads();
            copyStage(stage + perStage);
#pragma unroll 1
            for (const LineTask* end = next + perStage; next != end; ++next) {
                const LineTask task = *next;
#pragma unroll 1
                for (int bin = task.starts.first; bin <= task.starts.last; bin += windowBins)
                    addWindow(sums, outputs, task, bin, staging);
            }
        }
    }
}

/// An Outputs is one thread's two outputs. It has
///   skipped()                       whether the block has nothing to do
///   lookUp(line, reach)             the patch's reach in a line, and the `positions` of the warp's task
///   blockReach(line)                the whole block's
///   distances(...)                  see addWindow; returns the sharpness
///   address(output), sliceStride(), gain(output)   where sums go; the address is null for a spare output
template <class Outputs, int Eights>
__global__ __launch_bounds__(threads, 1) void multiply(typename Outputs::Arguments arguments, Packed packed,
                                                       Staging staging, Part part) {
    const Outputs outputs(arguments);
    if (outputs.skipped()) return;
    Plan& plan = *reinterpret_cast<Plan*>(dynamicShared());
    int widest = 0;
    for (int line = threadIdx.x; line < packed.lines; line += threads) {
        const Bins bins = plan.reached[line] = Bins::within(outputs.blockReach(part.firstLine + line), packed.bins);
        widest = max(widest, min(bins.last + 1, packed.bins) - bins.first);
    }
    // A window may hang over the bins that were copied. Its weights there are zero, so any finite values will do.
    for (unsigned at = 16 * threadIdx.x; at < 2 * staging.linesPerStage * staging.lineBytes(Eights); at += 16 * threads)
        *static_cast<uint4*>(__cvta_shared_to_generic(firstSlot() + at)) = {};
    float sums[Eights][4] = {};
    for (int skipped = 0; __syncthreads_or(skipped < widest); skipped += staging.starts)
        addPass(sums, outputs, packed, staging, part.firstLine, skipped);

    const int slice = part.firstSlice + blockIdx.z * Eights * 8 + threadIdx.x % 4 * 2;
#pragma unroll
    for (int output = 0; output < 2; ++output) {
        float* result = outputs.address(output);
        if (result == nullptr) continue;
        const float gain = outputs.gain(output);
#pragma unroll
        for (int k = 0; k < 2 * Eights; ++k) {
            const int at = slice + k / 2 * 8 + k % 2;
            if (at < part.slices)
                store(result + at * outputs.sliceStride(), sums[k / 2][2 * output + k % 2] * gain, part.write);
        }
    }
}

struct Sizes {
    Index lines, bins, slices;
    dim3 blocks;      ///< of outputs, in x and y
    float blockBins;  ///< about the most that a block reaches in a line
};

inline Staging chooseStaging(const Device& device, const Sizes& sizes, int eights) {
    const auto room = static_cast<Index>(device.properties().sharedMemPerBlockOptin);
    const auto wanted = static_cast<Index>(std::min<float>(sizes.blockBins + 1, sizes.bins));
    Staging staging{8, static_cast<int>(roundUp(wanted, 8))};
    while (staging.linesPerStage > 1 && staging.bytes(eights) > room) staging.linesPerStage /= 2;
    while (staging.bytes(eights) > room) staging.starts -= 8;
    return staging;
}

/// Packs and multiplies, in pieces that suit the scratch memory and the length of a launch.
template <class Outputs, class Source>
void run(Device& device, const Source& source, const typename Outputs::Arguments& outputs, Sizes sizes, Write write,
         Progress& progress) {
    constexpr int instructionsPerUpdate = 4;
    // Deep groups share their weights among more slices, unless they are half empty.
    const int groupSlices = roundUp(sizes.slices, 128) <= 1.4 * roundUp(sizes.slices, 64) ? 128 : 64;
    const Index lineUpdates = Index{sizes.blocks.x} * sizes.blocks.y * patches * patchOutputs * groupSlices;
    const Index groupLines = std::max<Index>(device.updatesPerLaunch(instructionsPerUpdate) / lineUpdates, 1);
    const Index scratch = device.scratchFor(Shape{sizes.bins, sizes.lines, sizes.slices}.bytes());
    const Index fittingLines = std::max<Index>(scratch / (sizes.bins * groupSlices * Index{sizeof(half)}), 1);
    const Index linesEach = ceilDiv(sizes.lines, ceilDiv(sizes.lines, std::min({mostLines, groupLines, fittingLines})));
    Packed packed{nullptr, static_cast<int>(linesEach), static_cast<int>(sizes.bins), groupSlices / 8};
    const Index groupWords = linesEach * packed.bins * packed.eights;
    const Index groups =
        std::clamp<Index>(std::min(scratch / (groupWords * Index{sizeof(uint4)}), groupLines / linesEach), 1,
                          ceilDiv(sizes.slices, groupSlices));
    const auto words = device.allocate<uint4>(groups * groupWords);
    packed.words = words.get();
    const Staging staging = chooseStaging(device, sizes, packed.eights);
    for (const Range lines : Range{0, sizes.lines}.split(linesEach))
        for (const Range slices : Range{0, sizes.slices}.split(groups * groupSlices)) {
            packed.lines = static_cast<int>(lines.size());
            const Index count = ceilDiv(slices.size(), groupSlices);
            const Part part{static_cast<int>(lines.begin), static_cast<int>(slices.begin),
                            static_cast<int>(sizes.slices), lines.begin == 0 ? write : Write::add};
            const auto [near, far] =
                source.linesAreAdjacent ? std::pair{packed.lines, packed.bins} : std::pair{packed.bins, packed.lines};
            const dim3 packing = blocksOf(ceilDiv(near, packers / packed.eights), far, count);
            launch(device, pack<Source>, {packing, packers}, source, packed, part.firstLine, part.firstSlice,
                   part.slices);
            launch(device, groupSlices == 128 ? multiply<Outputs, 16> : multiply<Outputs, 8>,
                   {blocksOf(sizes.blocks.x, sizes.blocks.y, count), threads, staging.bytes(packed.eights)}, outputs,
                   packed, staging, part);
            device.speedModel(
                progress, (lines.begin + static_cast<double>(lines.size()) * slices.end / sizes.slices) / sizes.lines);
        }
}

}  // namespace tomodesk::cuda::banded
