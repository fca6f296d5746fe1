// Projection in layers: voxels to labels, the banded product of each layer, and labels to rows.
#include "kernels/cuda/banded_product.cuh"
#include "kernels/cuda/layers/bundles.hpp"
#include "kernels/cuda/layers/layers.hpp"
#include "kernels/cuda/layers/row_tile.cuh"
#include "kernels/cuda/layers/volume_side.hpp"
#include "kernels/cuda/pointwise.hpp"

namespace tomodesk::cuda {
namespace layered {
namespace {

/// The Outputs of the product. A line is a slice, and a segment is a layer.
class Sheets {
public:
    using Positions = float;
    static constexpr bool inSegments = true;

    struct Arguments {
        Pass pass;
        Seating seating;
        /// [layer][chunk][view][column][label]
        banded::Packed sums;
        float gain;
    };

    __device__ explicit Sheets(const Arguments& arguments) : in_(arguments) {}

    /// Spare seats come last.
    __device__ bool skipped() const {
        bool spare = true;
        for (int layer = 0; layer < in_.pass.layerCount; ++layer) spare &= seatsIn(layer)[0].view < 0;
        return spare;
    }
    __device__ int dataGroup() const { return in_.seating.groups[blockIdx.x] * in_.pass.chunks + blockIdx.y; }

    __device__ banded::Reach blockReach(int slice) const {
        banded::Reach reach{INFINITY, -INFINITY};
        for (int patch = 0; patch < banded::patches; ++patch) {
            const banded::Reach own = reachOf(slice, patch);
            reach = {fminf(reach.low, own.low), fmaxf(reach.high, own.high)};
        }
        return reach;
    }

    __device__ float lookUp(int slice, banded::Reach& reach) const {
        reach = reachOf(slice, banded::ownPatch());
        return static_cast<float>(in_.pass.firstSlice() + slice);
    }

    __device__ banded::Weights weights(float q, int bin) const {
        return banded::tents({away_[0](bin, q), away_[1](bin, q)}, {away_[0].perP, away_[1].perP}, widths_[0],
                             widths_[1]);
    }

    /// The next layer's seats are fetched while this one is summed.
    __device__ void beginSegment(int layer) {
#pragma unroll
        for (int output = 0; output < 2; ++output) {
            const int place =
                banded::ownPatch() * banded::patchOutputs + banded::ownRun(output) * 8 + banded::placeInRun();
            const Seat seat = seats_[output] = layer == 0 ? seatsIn(0)[place] : next_[output];
            next_[output] = seatsIn(min(layer + 1, in_.pass.layerCount - 1))[place];
            const RaySheet sheet(in_.pass.views[max(seat.view, 0)], seat.column);
            away_[output] = sheet.away;
            widths_[output] = __float2half2_rn(sheet.width);
        }
    }

    __device__ int segmentEndingAt(int slice) const {
        const int thickness = in_.pass.layers.thickness;
        return (slice + 1) % thickness == 0 || slice + 1 == in_.pass.slices() ? slice / thickness : -1;
    }

    __device__ uint4* address(int layer, int output) const {
        const Seat seat = seats_[output];
        return seat.view < 0 ? nullptr : in_.sums.at(layer * in_.pass.chunks + blockIdx.y, seat.view, seat.column);
    }
    __device__ float gain() const { return in_.gain; }

private:
    __device__ int firstPatchIn(int layer) const { return (layer * in_.seating.blocks + blockIdx.x) * banded::patches; }
    __device__ const Seat* seatsIn(int layer) const {
        return in_.seating.seats + firstPatchIn(layer) * banded::patchOutputs;
    }

    /// Rays are straight, so between the faces they stay within the lines that join their extremes.
    __device__ banded::Reach reachOf(int slice, int patch) const {
        const Layers& layers = in_.pass.layers;
        const int layer = slice / layers.thickness, first = (in_.pass.firstLayer + layer) * layers.thickness;
        const auto [near, far] = in_.seating.reaches[firstPatchIn(layer) + patch];
        if (near.low > near.high) return {near.low, near.high};
        const float share =
            quotient(slice - layer * layers.thickness, max(min(layers.thickness, layers.along - first) - 1, 1));
        return {fmaf(share, far.low - near.low, near.low), fmaf(share, far.high - near.high, near.high)};
    }

    const Arguments& in_;
    Seat seats_[2]{}, next_[2]{};
    SliceForm away_[2];
    half2 widths_[2]{};
};

/// A warp's copy of one sheet's labels. Word k holds labels k and k + 1, and there are zeros around them.
class LabelLine {
public:
    static constexpr int before = 4, words = before + 128 + 4;

    __device__ explicit LabelLine(unsigned* place) : words_(place + before) {
        for (int word = threadIdx.x % 32; word < words; word += 32) place[word] = 0;
    }

    /// Each lane has four labels.
    __device__ void fill(uint2 labels) const {
        const int lane = threadIdx.x % 32;
        const unsigned later = __shfl_down_sync(allLanes, labels.x, 1);
        __syncwarp();
        reinterpret_cast<uint4*>(words_)[lane] = {labels.x, __funnelshift_r(labels.x, labels.y, 16), labels.y,
                                                  __funnelshift_r(labels.y, lane < 31 ? later : 0, 16)};
        if (lane == 0) words_[-1] = labels.x << 16;
        __syncwarp();
    }

    __device__ float at(float label) const {
        const float whole = __fadd_rd(label, signedWholeNumbers);
        const unsigned first = sharedAddress(words_) - 4 * std::bit_cast<unsigned>(signedWholeNumbers);
        const float2 pair = __half22float2(halvesOf(loadShared(first + 4 * __float_as_uint(whole))));
        return fmaf(label - (whole - signedWholeNumbers), pair.y - pair.x, pair.x);
    }

private:
    unsigned* words_;
};

constexpr int warpColumns = tileColumns / tileWarps, layersAtOnce = 32 / warpColumns;

/// Adds a warp's columns in the layers from `firstLayer` on to `count` rows from `top` on, which lie `pitch` apart.
__device__ void addLayers(const Pass& pass, const LayeredView& view, const banded::Packed& sums, int firstLayer,
                          int top, int count, const LabelLine& line, float* totals, int pitch) {
    // Each lane works out one column in one layer.
    const int lane = threadIdx.x % 32, firstColumn = blockIdx.x * tileColumns + threadIdx.x / 32 * warpColumns;
    const int column = firstColumn + lane % warpColumns, layers = min(pass.layerCount - firstLayer, layersAtOnce);
    const int layer = pass.firstLayer + firstLayer + min(lane / warpColumns, layers - 1);
    const Extent seated = columnsInLayer(view, pass.layers, layer);
    const Ladder rows = counted(RaySheet(view, column).rowsOfLabels(view, pass.layers, pass.layers.middle(layer)),
                                pass.firstLabel + static_cast<int>(blockIdx.y) * pass.chunkLabels, top);
    const Ladder labels = rows.inverse();
    const int first = __float2int_ru(clamped<float>(fminf(rows(-1), rows(pass.chunkLabels)), 0, count));
    const int end = __float2int_ru(clamped<float>(fmaxf(rows(-1), rows(pass.chunkLabels)), 0, count));
    const bool used = lane / warpColumns < layers && column >= view.firstColumn && column < view.endColumn &&
                      column > seated.low && column < seated.high && first < end;
    const unsigned usedLanes = __ballot_sync(allLanes, used), range = used ? first | end << 16 : 0;
    if (usedLanes == 0) return;

    const auto* from =
        reinterpret_cast<const uint2*>(sums.at(firstLayer * pass.chunks + blockIdx.y, blockIdx.z, firstColumn)) + lane;
    const int layerWords = 2 * pass.chunks * sums.lines * sums.bins * sums.eights;
    uint2 next[warpColumns];
    const auto fetch = [&](int k) {
        const unsigned wanted = k < layersAtOnce && lane < 2 * sums.eights ? usedLanes >> k * warpColumns : 0;
#pragma unroll
        for (int own = 0; own < warpColumns; ++own)
            next[own] = (wanted >> own & 1) != 0 ? __ldg(from + (k * layerWords + 2 * own * sums.eights)) : uint2{};
    };
    fetch(0);
#pragma unroll 1
    for (int k = 0; k < layers; ++k) {
        uint2 values[warpColumns];
#pragma unroll
        for (int own = 0; own < warpColumns; ++own) values[own] = next[own];
        fetch(k + 1);
#pragma unroll
        for (int own = 0; own < warpColumns; ++own) {
            const int planner = k * warpColumns + own;
            const unsigned ends = __shfl_sync(allLanes, range, planner);
            const float step = __shfl_sync(allLanes, labels.step, planner);
            int row = (ends & 0xffff) + lane;
            float label = fmaf(row, step, __shfl_sync(allLanes, labels.first, planner));
            line.fill(values[own]);
#pragma unroll 1
            for (; row < static_cast<int>(ends >> 16); row += 64, label = fmaf(64, step, label)) {
                const bool both = row + 32 < static_cast<int>(ends >> 16);
                const float near = line.at(label), far = line.at(both ? fmaf(32, step, label) : label);
                totals[own * pitch + row] += near;
                if (both) totals[own * pitch + row + 32] += far;
            }
        }
    }
}

constexpr int lineBytes = tileWarps * LabelLine::words * 4;

/// Interpolates each layer's sums at the rows, and adds them up. A warp has four columns, with rows in its lanes. The
/// tile holds `pitch` rows of each column, which is odd.
__global__ __launch_bounds__(tileThreads, 4) void labelsToRows(__grid_constant__ const Pass pass, banded::Packed sums,
                                                               Vec3f voxel, HalfScale scale, int pitch, Block stack) {
    const LayeredView view = pass.views[blockIdx.z];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, firstColumn = blockIdx.x * tileColumns;
    if (firstColumn >= view.endColumn || firstColumn + tileColumns <= view.firstColumn) return;
    const int column = clamped(firstColumn + lane, view.firstColumn, view.endColumn - 1);
    const int firstLabel = pass.firstLabel + blockIdx.y * pass.chunkLabels;
    const int2 needed =
        rowsUnderLabels(pass, view, RaySheet(view, column), firstLabel - 1, firstLabel + pass.chunkLabels, 0);
    const LabelLine line(reinterpret_cast<unsigned*>(dynamicShared()) + warp * LabelLine::words);
    auto* tile = reinterpret_cast<float*>(dynamicShared() + lineBytes);
    // Only large voxels need more rows than a tile holds.
    for (int top = needed.x; top < needed.y; top += pitch) {
        const int count = min(needed.y - top, pitch);
        float* totals = tile + warp * warpColumns * pitch;
        if (top != needed.x) __syncthreads();
        for (int k = lane; k < pitch; k += 32) reinterpret_cast<float4*>(totals)[k] = {};
        for (int layer = 0; layer < pass.layerCount; layer += layersAtOnce)
            addLayers(pass, view, sums, layer, top, count, line, totals, pitch);
        __syncthreads();
        if (column != firstColumn + lane) continue;
        const RaySheet sheet(view, column);
        const float gain = reciprocal(scale.gain());
        float* to = stack.row(view.index, top) + column;
#pragma unroll 4
        for (int row = warp; row < count; row += tileWarps)
            store(to + row * pass.columns, gain * tile[lane * pitch + row] * sheet.gain(view, voxel, top + row),
                  Write::add);
    }
}

}  // namespace
}  // namespace layered

void projectInLayers(Device& device, const LayeredTask& task, Block volume, Block stack, Progress& progress) {
    using namespace layered;
    // The copy of the voxels takes up to as much as two groups.
    const Schedule schedule(device, task, 2);
    Index copyWords = 0;
    for (const Crew& crew : schedule.crews)
        for (const Pass& pass : crew.passes)
            copyWords = std::max(copyWords, wordsToCopy(pass, crew.planesOf(task, pass)));
    const auto copy = device.allocate<uint4>(copyWords), labelled = device.allocate<uint4>(schedule.voxelWords),
               sums = device.allocate<uint4>(schedule.viewWords);
    const auto largest = largestMagnitude(device, volume);
    const HalfScale scale{largest.get(), largestHalf};
    // A power of two, which doesn't change how the sums round. Interpolation overshoots by less than a factor of 2.
    const float gain = std::exp2(-std::ceil(std::log2(task.thickness * (1 + 1 / task.leastSheetSlope))));

    const auto bundle = [&](const Crew& crew) { return Bundles(device, task, crew); };
    schedule.run(device, task, progress, bundle, [&](const Crew& crew, const Pass& pass, Bundles& bundles) {
        constexpr Index mostRows = 351;
        const Range planes = crew.planesOf(task, pass);
        if (planes.empty()) return;
        resampleVoxelsAtLabels(device, pass, volume, planes, scale, copy.get(), labelled.get());
        const Seating seating = bundles.seat(device, pass);
        const banded::Packed sheets{sums.get(), pass.viewCount, pass.columns, pass.chunkLabels / 8};
        banded::launchProduct<Sheets>(device, blocksOf(seating.blocks, pass.chunks), {pass, seating, sheets, gain},
                                      {labelled.get(), pass.slices(), pass.layers.across, pass.chunkLabels / 8});
        const auto pitch = static_cast<int>(std::min(crew.chunkRows(task, pass) + 2, mostRows) | 1);
        launch(device, labelsToRows,
               {tilesOf(pass), tileThreads, lineBytes + tileColumns * pitch * Index{sizeof(float)}}, pass, sheets,
               task.voxelFor(pass.axis), HalfScale{largest.get(), largestHalf * gain}, pitch, stack);
    });
}

}  // namespace tomodesk::cuda
