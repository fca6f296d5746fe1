// Projection onto an upright detector: a warp follows the sheet of one column through the slices.
#include "engine/core/range.hpp"
#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/projector.hpp"
#include "kernels/cuda/reorder.cuh"
#include "kernels/cuda/sheet.cuh"
#include "kernels/cuda/vertical_lines.cuh"

namespace tomodesk::cuda {
namespace {

using namespace vertical;

/// Rows to a lane. Three blocks then fit on a multiprocessor, which hides more latency than deeper ones save.
constexpr int depth = 4;

/// Some slices of the volume, stored as [slice][across][z] with a line of zeros on each side.
struct Slices {
    Columns columns;
    int axis, first, count, across;
};

/// Where a sheet's rays cross a slice: between two stored lines, at evenly spaced heights.
struct alignas(16) Crossing {
    unsigned nearLine;  ///< where it starts, in floats
    float nearShare, height, heightPerRow;

    /// For `rows` rays from `down` on. False if they miss the volume.
    __device__ bool set(const Sheet& sheet, const Slices& slices, int index, float down, int rows) {
        const auto slice = static_cast<float>(slices.first + index);
        const float across = sheet.across(slice), left = floorf(across), step = sheet.rowHeight(slice);
        const float first = fmaf(down, step, sheet.middleHeight(slice)), last = fmaf(rows - 1, step, first);
        const unsigned line = index * (slices.across + 2) + static_cast<int>(left + 1);
        *this = {line * slices.columns.pitch, fmaxf(1 - (across - left), 0x1p-24f), first, step};
        return index < slices.count && left >= -1 && left < slices.across && fmaxf(first, last) > -1 &&
               fminf(first, last) < slices.columns.length;
    }

    __device__ void addTo(float (&sums)[depth], const Columns& columns, int lane) const {
        // near * share + far * (1 - share) is (near + far * ratio) * share, which saves two instructions.
        const Crossing own = *this;
        const float ratio = (1 - own.nearShare) * reciprocal(own.nearShare);
        const float* near = settled(columns.data - Walk::firstIndex + own.nearLine);
        const float* far = settled(near + columns.pitch);
        const Walk walk(fmaf(lane, own.heightPerRow, own.height), 32 * own.heightPerRow, columns);
#pragma unroll
        for (int k = 0; k < depth; ++k) {
            float up;
            const int z = walk.index<false>(k, up);
            const float *a = near + z, *b = far + z;
            const float lower = fmaf(ratio, __ldg(b), __ldg(a)), upper = fmaf(ratio, __ldg(b + 1), __ldg(a + 1));
            sums[k] = fmaf(own.nearShare, fmaf(up, upper - lower, lower), sums[k]);
        }
    }
};

/// A block takes 8 columns, one to a warp, in 8 views.
__global__ __launch_bounds__(threads, 3) void projectSlices(ProjectorLayout layout, const RayView* views, Slices slices,
                                                            Block stack) {
    __shared__ Sheet sheets[warps][lines];
    __shared__ Crossing crossings[warps][32];
    const int firstView = blockIdx.x * lines, firstColumn = blockIdx.y * warps, firstRow = blockIdx.z * 32 * depth;
    const int viewCount = stack.shape.planes - firstView, columnCount = stack.shape.columns - firstColumn;
    bool used = false;
    if (threadIdx.x < warps * lines) {
        const int column = threadIdx.x / lines, view = threadIdx.x % lines;
        Sheet sheet = sheetOf(layout, views[firstView + min(view, viewCount - 1)], firstColumn + column);
        used = sheet.axis == slices.axis && view < viewCount && column < columnCount;
        if (!used) sheet.start = -2, sheet.step = 0;
        sheets[column][view] = sheet;
    }
    if (!__syncthreads_or(used)) return;

    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const Columns columns = slices.columns;
    const float topDown = firstRow - middleRow(stack.shape), down = topDown + lane;
    float sums[lines][depth] = {};
#pragma unroll 1
    for (int first = 0; first < slices.count; first += 32 / lines) {
        __syncthreads();  // warps that keep in step find each other's data in the L1 cache
        // Each lane works out one crossing for the warp.
        const int own = first + lane / lines;
        const bool inside = crossings[warp][lane].set(sheets[warp][lane % lines], slices, own, topDown, 32 * depth);
        __syncwarp();
        const Crossing* crossing = crossings[warp];
#pragma unroll 1
        for (unsigned waiting = __ballot_sync(allLanes, inside); waiting != 0; waiting >>= lines, crossing += lines)
#pragma unroll
            for (int line = 0; line < lines; ++line)
                if (waiting >> line & 1) crossing[line].addTo(sums[line], columns, lane);
    }
#pragma unroll
    for (int line = 0; line < lines; ++line)
#pragma unroll
        for (int k = 0; k < depth; ++k) sums[line][k] *= sheets[warp][line].stepLength(down + 32 * k, layout.voxel.z);
    addToOutputs(sums, {stack.row(firstView, firstRow) + firstColumn, stack.planeStride, 1, stack.shape.columns,
                        viewCount, columnCount, static_cast<int>(stack.shape.rows) - firstRow});
}

}  // namespace

void projectSheets(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape;
    const auto rays = device.upload(call.task.views);
    for (const int axis : {0, 1}) {
        if (!mayAdvanceAlong(call.task, axis)) continue;
        const SlicedVolume volume = SlicedVolume::of(call.volume, axis);
        const Index sliceBytes = Shape{ColumnBuffer::pitchFor(volume.up), volume.across + 2, 1}.bytes();
        const Index slicesEach =
            std::clamp<Index>(device.scratchFor(call.volume.shape.bytes()) / sliceBytes, 1, volume.slices);
        const ColumnBuffer buffer(device, slicesEach * (volume.across + 2), volume.up);
        const Index pitch = buffer.columns.pitch;
        const Index viewsEach =
            roundUp(device.updatesPerLaunch(instructionsPerUpdate) / (stack.planeSize() * slicesEach) + 1, lines);
        for (const Range part : Range{0, volume.slices}.split(slicesEach)) {
            const Slices slices{buffer.columns, axis, static_cast<int>(part.begin), static_cast<int>(part.size()),
                                volume.across};
            reorder(device,
                    {volume.data + part.begin * volume.sliceStride,
                     {volume.acrossStride, volume.upStride, volume.sliceStride}},
                    {buffer.columns.data + pitch, {pitch, 1, (volume.across + 2) * pitch}},
                    {volume.across, volume.up, slices.count}, Write::replace);
            for (const Range views : Range{0, stack.planes}.split(viewsEach)) {
                const Block target{
                    call.stack.row(views.begin, 0), {stack.columns, stack.rows, views.size()}, call.stack.planeStride};
                const dim3 blocks = blocksOf(ceilDiv(views.size(), lines), ceilDiv(stack.columns, warps),
                                             ceilDiv(stack.rows, 32 * depth));
                launch(device, projectSlices, {blocks, threads}, call.task.layout, rays.get() + views.begin, slices,
                       target);
                device.pace(progress, 0.5 * (axis + static_cast<double>(part.end) / volume.slices));
            }
        }
    }
}

}  // namespace tomodesk::cuda
