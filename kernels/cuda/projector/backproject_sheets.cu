// The transpose of project_sheets.cu, as a gather: a warp finds the sheets that pass its voxels.
#include "kernels/base/range.hpp"
#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/projector/sheet_table.cuh"
#include "kernels/cuda/reorder.cuh"
#include "kernels/cuda/vertical_lines.cuh"

namespace tomodesk::cuda {
namespace {

using namespace vertical;

/// Reads a stack, times the length of each ray's step.
struct Weighted {
    StepLength stepLength;

    __device__ float operator()(const Strided& stack, Vector3<int> at) const { return stack[at] * stepLength(at); }
};

/// What the rows of one detector column give to voxels that lie `step` rows apart: the transpose of interpolating in z.
template <int Depth>
__device__ void gatherRows(const Columns& columns, int index, float row, float step, float (&values)[Depth]) {
    const int rows = columns.length;
    const float* column = columns.data + index * columns.pitch;
    const float sharpness = reciprocal(fabsf(step));
    const Walk walk{columns.span, columns.shareAt(row), 32 * step * columns.perSpan};
    const float* shifted = settled(column - Walk::firstIndex);
    float f;
    if (fabsf(step) <= 1.000001f) {
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            const float* at = shifted + walk.index<false>(k, f);
            values[k] = __ldg(at) * __saturatef(fmaf(-f, sharpness, 1)) +
                        __ldg(at + 1) * __saturatef(fmaf(f, sharpness, 1 - sharpness));
        }
    } else if (fabsf(step) <= 1.5f) {
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            const float* at = shifted + walk.index<true>(k, f);
            values[k] = __ldg(at - 1) * __saturatef(fmaf(-f, sharpness, 1 - sharpness)) +
                        __ldg(at) * fmaf(-fabsf(f), sharpness, 1) +
                        __ldg(at + 1) * __saturatef(fmaf(f, sharpness, 1 - sharpness));
        }
    } else {
#pragma unroll
        for (int k = 0; k < Depth; ++k) values[k] = 0;
        for (int tap = 0; tap < 2 * fabsf(step); ++tap)
#pragma unroll
            for (int k = 0; k < Depth; ++k) {
                const float centre = fmaf(32 * k, step, row), at = floorf(centre - fabsf(step)) + 1 + tap;
                values[k] += column[static_cast<int>(fminf(fmaxf(at, -1), rows))] *
                             __saturatef(fmaf(-fabsf(at - centre), sharpness, 1));
            }
    }
}

/// Shares values between lines `left` and left + 1. Registers can't be indexed, so this branches to the right code.
template <int First, int Last, int Depth>
__device__ void share(float (&sums)[lines][Depth], const float (&values)[Depth], int left, float right) {
    if constexpr (First == Last) {
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            if constexpr (First >= 0) sums[First][k] = fmaf(values[k], 1 - right, sums[First][k]);
            if constexpr (First + 1 < lines) sums[First + 1][k] = fmaf(values[k], right, sums[First + 1][k]);
        }
    } else {
        constexpr int middle = First + (Last - First) / 2;
        if (left <= middle)
            share<First, middle>(sums, values, left, right);
        else
            share<middle + 1, Last>(sums, values, left, right);
    }
}

/// A block takes 8 slices, one to a warp, and 8 lines across each. A sheet is gathered once for the two lines it
/// passes.
template <int Depth>
__global__ __launch_bounds__(threads, Depth == 8 ? 2 : 3) void backprojectViews(SheetTable views, Columns stack,
                                                                                int axis, SlicedVolume volume,
                                                                                int firstLayer) {
    const int lane = threadIdx.x % 32, firstLine = blockIdx.x * lines, firstSlice = blockIdx.y * warps;
    const int firstZ = (firstLayer + blockIdx.z) * 32 * Depth, rows = stack.length;
    const auto slice = static_cast<float>(min(firstSlice + static_cast<int>(threadIdx.x / 32), volume.slices - 1));
    const float lineEnd = min(firstLine + lines, volume.across), middle = 0.5f * (rows - 1);
    float sums[lines][Depth] = {};
    bool used = false;
    for (int firstView = 0; firstView < views.count; firstView += 32) {
        const int own = firstView + lane;
        const int2 crossing = own < views.count ? views.crossing(own, axis, slice, firstLine - 1, lineEnd) : int2{};
        if (!__syncthreads_or(crossing.x < crossing.y)) continue;
        // The sheets of these views are numbered in order, and each lane works one out for the warp.
        int through = crossing.y - crossing.x;
        for (int distance = 1; distance < 32; distance *= 2) {
            const int before = __shfl_sync(allLanes, through, max(lane - distance, 0));
            if (lane >= distance) through += before;
        }
        const int count = __shfl_sync(allLanes, through, 31), shift = own * views.columns + crossing.y - through;
        for (int done = 0; done < count; done += 32) {
            const int number = min(done + lane, count - 1);
            int holder = 0;
            for (int distance = 16; distance > 0; distance /= 2)
                if (__shfl_sync(allLanes, through, holder + distance - 1) <= number) holder += distance;
            const int index = number + __shfl_sync(allLanes, shift, holder);
            const Sheet sheet = views.sheets[index];
            const float across = sheet.across(slice) - firstLine, step = 1 / sheet.rowHeight(slice);
            const float row = fmaf(firstZ - sheet.middleHeight(slice), step, middle);
            const bool seen = fabsf(fmaf(16 * Depth, step, row) - middle) < fmaf(fabsf(step), 16 * Depth + 1, middle);
            unsigned waiting = __ballot_sync(allLanes, seen && done + lane < count && across >= -1 && across < lines);
            used = used || waiting != 0;
            for (; waiting != 0; waiting &= waiting - 1) {
                const int k = __ffs(waiting) - 1;
                const float itsStep = __shfl_sync(allLanes, step, k), itsAcross = __shfl_sync(allLanes, across, k),
                            left = floorf(itsAcross);
                float values[Depth];
                gatherRows(stack, __shfl_sync(allLanes, index, k), fmaf(lane, itsStep, __shfl_sync(allLanes, row, k)),
                           itsStep, values);
                share<-1, lines - 1>(sums, values, static_cast<int>(left), itsAcross - left);
            }
        }
    }
    if (!__syncthreads_or(used)) return;
    addToOutputs(sums, {volume.data + firstLine * volume.acrossStride + firstSlice * volume.sliceStride +
                            firstZ * volume.upStride,
                        volume.acrossStride, volume.sliceStride, volume.upStride, volume.across - firstLine,
                        volume.slices - firstSlice, volume.up - firstZ});
}

}  // namespace

void backprojectSheets(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape, size = call.volume.shape;
    const int depth = depthFor(size.planes);
    const Index layerUpdates = size.planeSize() * 32 * depth, updates = device.updatesPerLaunch(instructionsPerUpdate);
    const Index viewBytes =
        stack.columns * (ColumnBuffer::pitchFor(stack.rows) * Index{sizeof(float)} + Index{sizeof(Sheet)});
    const Index most = std::clamp<Index>(std::min(device.scratchFor(stack.bytes()) / viewBytes, updates / layerUpdates),
                                         1, stack.planes);
    const Index viewsEach = ceilDiv(stack.planes, ceilDiv(stack.planes, most));
    const ColumnBuffer buffer(device, viewsEach * stack.columns, stack.rows);
    const Index pitch = buffer.columns.pitch, layersEach = std::max<Index>(updates / (layerUpdates * viewsEach), 1);
    for (const Range part : Range{0, stack.planes}.split(viewsEach)) {
        const ProjectorTask batch{call.task.layout, call.task.views.subspan(part.begin, part.size())};
        const ListedSheets listed(device, batch);
        const SheetTable views = listed.table();
        reorder(device, {call.stack.row(part.begin, 0), {1, stack.columns, call.stack.planeStride}},
                {buffer.columns.data, {pitch, 1, stack.columns * pitch}},
                {views.columns, buffer.columns.length, views.count}, Write::replace,
                Weighted{{views, middleRow(stack), call.task.layout.voxel.z}});
        for (const int axis : {0, 1}) {
            if (!mayAdvanceAlong(batch, axis)) continue;
            const SlicedVolume volume = SlicedVolume::of(call.volume, axis);
            for (const Range layers : Range{0, ceilDiv(size.planes, 32 * depth)}.split(layersEach)) {
                const dim3 blocks =
                    blocksOf(ceilDiv(volume.across, lines), ceilDiv(volume.slices, warps), layers.size());
                launch(device, depth == 8 ? backprojectViews<8> : backprojectViews<4>, {blocks, threads}, views,
                       buffer.columns, axis, volume, static_cast<int>(layers.begin));
                device.pace(progress, static_cast<double>(part.end) / stack.planes);
            }
        }
    }
}

}  // namespace tomodesk::cuda
