// Parallel beam on tensor cores. Every slice has the same interpolation weights, so projecting and back-projecting
// are both sums, over lines, of a banded matrix times a dense one:
//
//     output[o, slice] += sum over bins of tent(sharpness * (position(o, line) - bin)) * data[line, bin, slice]
//
// To back-project, an output is a voxel, a line is a view and a bin is a detector column. To project, an output is a
// ray and a line is a row of voxels. Four warps own a patch of 64 outputs that lie close together, in 64 or 128 slices.
// Cone beam in layers is the same product, with labels in place of slices.
#pragma once

#include <algorithm>

#include "kernels/base/range.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/line_feed.cuh"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda::banded {

constexpr int packers = 256;
/// For `updatesPerLaunch`.
constexpr int instructionsPerUpdate = 4;

__device__ inline int ownPatch() {
    return threadIdx.x / 128;
}
__device__ inline int ownRun(int output) {
    return threadIdx.x / 32 % 4 * 2 + output;
}
__device__ inline int placeInRun() {
    return threadIdx.x % 32 / 4;
}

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

/// What one lane works out about a line for its warp.
template <class Positions>
struct alignas(16) LineTask {
    Positions positions;  ///< as the Outputs like them
    Bins starts;          ///< of its windows
    unsigned address;     ///< that bin 0 would have in shared memory
    int endedSegment;     ///< negative for none
};

/// What a block keeps in shared memory before its lines.
template <class Outputs>
struct Plan : FeedPlan {
    int widest[warps];
    LineTask<typename Outputs::Positions> tasks[warps][32];

    /// The address of the first staged line.
    __device__ static unsigned firstSlot() {
        return (sharedAddress(dynamicShared() + sizeof(Plan)) + WindowData::alignment - 1) & -WindowData::alignment;
    }
};

/// Which part of the product a launch adds.
struct Part {
    int firstLine, firstSlice, slices;
    Write write;
};

/// max(height - |distance|, 0) for two distances. The height is at most 1.
__device__ inline unsigned tents(half2 height, float first, float second) {
    return bitsOf(__hsub2_sat(height, __habs2(__floats2half2_rn(first, second))));
}

/// The Weights of two outputs at these distances from the thread's first bin, which grow by `step` with each bin.
__device__ inline Weights tents(float2 distances, float2 step, half2 firstHeight, half2 secondHeight) {
    const float2 later{fmaf(8, step.x, distances.x), fmaf(8, step.y, distances.y)};
    return {tents(firstHeight, distances.x, distances.x + step.x),
            tents(secondHeight, distances.y, distances.y + step.y), tents(firstHeight, later.x, later.x + step.x),
            tents(secondHeight, later.y, later.y + step.y)};
}

/// In each 32 slices of a segment's sums, this one of the data comes at `slice`; and the reverse is true too. So the
/// four pairs that a thread holds are stored as one word.
__device__ constexpr int shuffledSlice(int slice) {
    return slice / 32 * 32 + slice % 8 / 2 * 8 + slice % 32 / 8 * 2 + slice % 2;
}

/// Stores the sums as halves, and starts them anew.
template <int Eights, class Outputs>
__device__ void endSegment(float (&sums)[Eights][4], Outputs& outputs, int segment, Write write) {
    const float gain = outputs.gain();
#pragma unroll
    for (int output = 0; output < 2; ++output) {
        uint4* words = outputs.address(segment, output);
#pragma unroll
        for (int first = 0; first < Eights; first += 4) {
            unsigned pairs[4];
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                float* pair = sums[first + k] + 2 * output;
                pairs[k] = bitsOf(__floats2half2_rn(gain * pair[0], gain * pair[1]));
                pair[0] = pair[1] = 0;
            }
            if (words != nullptr) storeHalves(words + first + threadIdx.x % 4, pairs, write);
        }
    }
    outputs.beginSegment(segment + 1);
}

/// Each lane has a line. Returns a bit for each that starts `windowsAtOnce` lines of one window each, of which only
/// the last may end a segment.
__device__ inline unsigned startsOfRuns(bool oneWindow, bool endsSegment) {
    const unsigned anywhere = __ballot_sync(allLanes, oneWindow),
                   within = __ballot_sync(allLanes, oneWindow && !endsSegment);
    unsigned starts = anywhere >> (windowsAtOnce - 1);
    for (int k = 0; k < windowsAtOnce - 1; ++k) starts &= within >> k;
    return starts;
}

/// Adds the bins from `skipped` into the block's reach, as far as the staging goes.
template <int Eights, class Outputs>
__device__ void addPass(float (&sums)[Eights][4], Outputs& outputs, const Packed& packed, const BulkCopies& copies,
                        Staging staging, int firstLine, int skipped) {
    using Task = LineTask<typename Outputs::Positions>;
    auto& plan = *reinterpret_cast<Plan<Outputs>*>(dynamicShared());
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, perStage = staging.linesPerStage;
    const auto windowOf = [&](const Task& task, int bin) {
        return Window{outputs.weights(task.positions, bin + threadIdx.x % 4 * 2),
                      {task.address + bin * WindowData::rowBytes, staging.panelBytes()}};
    };
    const auto endLine = [&](int endedSegment) {
        if constexpr (Outputs::inSegments)
            if (endedSegment >= 0) endSegment(sums, outputs, endedSegment, skipped == 0 ? Write::replace : Write::add);
    };
    LineFeed<Eights> feed({packed, copies, plan, plan.firstSlot(), staging, outputs.dataGroup(), skipped});
    if constexpr (Outputs::inSegments) outputs.beginSegment(0);
    for (int first = 0; first < packed.lines; first += 32) {
        const int own = min(first + lane, packed.lines - 1), staged = plan.reached[own].first + skipped;
        const bool real = first + lane == own;
        Reach reach{};
        const auto positions = outputs.lookUp(firstLine + own, reach);
        const Bins needed = Bins::within(reach, packed.bins);
        const int low = max(needed.first, staged);
        const int high = min(min(needed.last, plan.reached[own].last), min(packed.bins, staged + staging.bins) - 1);
        // The windows move down if they would leave the staged bins.
        const int start = min(low, staged + staging.bins - ((high - low) / windowBins + 1) * windowBins);
        int segment = -1;
        if constexpr (Outputs::inSegments) segment = real ? outputs.segmentEndingAt(own) : -1;
        __syncwarp();
        plan.tasks[warp][lane] = {positions, real && low <= high ? Bins{start, high} : Bins{0, -1},
                                  feed.slotOf(own) - staged * WindowData::rowBytes, segment};
        __syncwarp();
        unsigned runs = 0;
        if (windowsAtOnce > 1 && perStage == windowsAtOnce)
            runs = startsOfRuns(real && low <= high && high < start + windowBins, segment >= 0);
        const auto* next = static_cast<const Task*>(__cvta_shared_to_generic(settled(sharedAddress(plan.tasks[warp]))));
#pragma unroll 1
        for (int stage = first; stage < min(first + 32, packed.lines); stage += perStage, runs >>= perStage) {
            feed.await(stage);
            if (runs % 2 != 0) {
                const int ended = next[windowsAtOnce - 1].endedSegment;
                multiplyWindows<windowsAtOnce>(sums, [&](int k) {
                    const Task task = next[k];
                    return windowOf(task, task.starts.first);
                });
                next += windowsAtOnce;
                feed.release();
                endLine(ended);
                continue;
            }
#pragma unroll 1
            for (const Task* end = next + perStage; next != end; ++next) {
                const Task task = *next;
#pragma unroll 1
                for (int bin = task.starts.first; bin <= task.starts.last; bin += windowBins)
                    multiplyWindows<1>(sums, [&](int) { return windowOf(task, bin); });
                endLine(task.endedSegment);
            }
            feed.release();
        }
    }
}

template <int Eights, class Outputs>
__device__ void storeSums(const float (&sums)[Eights][4], const Outputs& outputs, Part part) {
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

/// An Outputs is one thread's two outputs. It has
///   skipped()                  whether the block has nothing to do
///   dataGroup()                the group of the packed data that the block reads
///   lookUp(line, reach)        the patch's reach in a line, and the Positions of the warp's task
///   blockReach(line)           the whole block's
///   weights(positions, bin)    from the thread's first bin on
/// Its sums are stored as floats at the end, by
///   address(output), sliceStride(), gain(output)
/// or, if it is `inSegments`, as halves after each segment of the lines, by
///   beginSegment(segment), segmentEndingAt(line), address(segment, output), gain()
/// An address is null for a spare output.
template <class Outputs, int Eights>
__global__ __launch_bounds__(threads, 1) void multiply(__grid_constant__ const typename Outputs::Arguments arguments,
                                                       Packed packed, __grid_constant__ const BulkCopies copies,
                                                       unsigned room, Part part) {
    Outputs outputs(arguments);
    if (outputs.skipped()) return;
    auto& plan = *reinterpret_cast<Plan<Outputs>*>(dynamicShared());
    // Even an empty segment is stored.
    int widest = Outputs::inSegments ? 1 : 0;
    for (int line = threadIdx.x; line < packed.lines; line += threads) {
        const Bins bins = plan.reached[line] = Bins::within(outputs.blockReach(part.firstLine + line), packed.bins);
        widest = max(widest, min(bins.last + 1, packed.bins) - bins.first);
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) widest = max(widest, __shfl_xor_sync(allLanes, widest, lanes));
    if (threadIdx.x % 32 == 0) plan.widest[threadIdx.x / 32] = widest;
    __syncthreads();
    for (const int each : plan.widest) widest = max(widest, each);
    const Staging staging = Staging::of(widest, Eights, room);
    // A window may hang over the bins that were copied. Its weights there are zero, so any finite values will do.
    for (unsigned at = 16 * threadIdx.x; at < staging.stages * staging.linesPerStage * staging.lineBytes(Eights);
         at += 16 * threads)
        *static_cast<uint4*>(__cvta_shared_to_generic(plan.firstSlot() + at)) = {};
    float sums[Eights][4] = {};
    for (int skipped = 0; skipped < widest; skipped += staging.bins)
        addPass(sums, outputs, packed, copies, staging, part.firstLine, skipped);
    if constexpr (!Outputs::inSegments) storeSums(sums, outputs, part);
}

template <class Outputs>
void launchProduct(const Device& device, dim3 blocks, const typename Outputs::Arguments& outputs, Packed packed,
                   Part part = {}) {
    // A block has all registers of its multiprocessor, so it may as well have all shared memory.
    const auto bytes = static_cast<Index>(device.properties().sharedMemPerBlockOptin);
    const auto room = static_cast<unsigned>(bytes - sizeof(Plan<Outputs>) - WindowData::alignment);
    launch(device, packed.eights == 16 ? multiply<Outputs, 16> : multiply<Outputs, 8>, {blocks, threads, bytes},
           outputs, packed, BulkCopies::of(device, packed), room, part);
}

struct Sizes {
    Index lines, bins, slices;
    dim3 blocks;  ///< of outputs, in x and y
};

/// Packs and multiplies, in pieces that suit the scratch memory and the length of a launch.
template <class Outputs, class Source>
void run(Device& device, const Source& source, const typename Outputs::Arguments& outputs, Sizes sizes, Write write,
         Progress& progress) {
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
            launchProduct<Outputs>(device, blocksOf(sizes.blocks.x, sizes.blocks.y, count), outputs, packed, part);
            device.pace(progress,
                        (lines.begin + static_cast<double>(lines.size()) * slices.end / sizes.slices) / sizes.lines);
        }
}

}  // namespace tomodesk::cuda::banded
