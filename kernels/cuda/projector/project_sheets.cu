// Projection onto an upright detector: a warp follows the sheet of one column through the slices.
#include "kernels/base/range.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/projector/sheet.cuh"
#include "kernels/cuda/reorder.cuh"
#include "kernels/cuda/vertical_lines.cuh"

namespace tomodesk::cuda {
namespace {

using namespace vertical;

/// Some slices of the volume, stored as [slice][across][z] with a line of zeros on each side. For `fast` each value is
/// two halves, the mean of voxels z and z + 1 and their difference, which halves the loads.
struct Slices {
    Columns columns;
    int axis, first, count, across;
    HalfScale scale;
};

/// Reads those halves, from z = -1 on.
struct MeanAndDifference {
    int height;
    HalfScale scale;

    __device__ float operator()(const Strided& volume, Vector3<int> at) const {
        const float gain = scale.gain();
        const float lower = at.y > 0 ? gain * volume[{at.x, at.y - 1, at.z}] : 0;
        const float upper = at.y < height ? gain * volume[at] : 0;
        return __uint_as_float(meanAndDifference(lower, upper));
    }
};

/// Where a sheet's rays cross a slice: between two stored lines, at evenly spaced heights.
/// near * share + far * (1 - share) is taken as (near + far * ratio) * share, which saves instructions.
template <Precision Kind, int Depth>
struct alignas(16) Crossing {
    unsigned nearLine, farLine;  ///< where they start, in floats
    float share;
    std::conditional_t<Kind == Precision::fast, half2, float> ratio;
    float height, heightPerLane, heightPerWarp;  ///< as a Walk takes them

    /// For the rays from `down` on. False if they miss the volume.
    __device__ bool set(const Sheet& sheet, const Slices& slices, int index, float down) {
        const Columns& columns = slices.columns;
        const auto slice = static_cast<float>(slices.first + index);
        const float across = sheet.across(slice), left = floorf(across), step = sheet.rowHeight(slice);
        const float first = fmaf(down, step, sheet.middleHeight(slice)), last = fmaf(32 * Depth - 1, step, first);
        const unsigned line = index * (slices.across + 2) + static_cast<int>(left + 1), right = across - left > 0.5f;
        const float nearShare = right ? across - left : 1 - (across - left);
        const float farRatio = (1 - nearShare) * reciprocal(nearShare);
        Crossing made{
            (line + right) * columns.pitch, (line + 1 - right) * columns.pitch, nearShare, {}, columns.shareAt(first),
            step * columns.perSpan,         32 * step * columns.perSpan};
        if constexpr (Kind == Precision::fast)
            made.ratio = __float2half2_rn(farRatio);
        else
            made.ratio = farRatio;
        *this = made;
        return index < slices.count && left >= -1 && left < slices.across && fmaxf(first, last) > -1 &&
               fminf(first, last) < columns.length;
    }

    __device__ void addTo(float (&sums)[Depth], const Columns& columns, int lane) const {
        const Crossing own = *this;
        const float* near = settled(columns.data - Walk::firstIndex + own.nearLine);
        const float* far = settled(columns.data - Walk::firstIndex + own.farLine);
        const Walk walk{columns.span, fmaf(lane, own.heightPerLane, own.height), own.heightPerWarp};
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            float up;
            const int z = walk.index<false, Kind == Precision::fast>(k, up);
            const float *a = near + z, *b = far + z;
            if constexpr (Kind == Precision::fast) {
                const auto pairAt = [](const float* at) { return halvesOf(__float_as_uint(__ldg(at))); };
                const float2 pair = __half22float2(__hfma2(own.ratio, pairAt(b), pairAt(a)));
                sums[k] = fmaf(own.share, fmaf(up, pair.y, pair.x), sums[k]);
            } else {
                const float lower = fmaf(own.ratio, __ldg(b), __ldg(a)),
                            upper = fmaf(own.ratio, __ldg(b + 1), __ldg(a + 1));
                sums[k] = fmaf(own.share, fmaf(up, upper - lower, lower), sums[k]);
            }
        }
    }
};

/// A block takes 8 columns, one to a warp, in 8 views.
template <Precision Kind, int Depth>
__global__ __launch_bounds__(threads, Depth == 4 ? 3 : 2) void projectSlices(ProjectorLayout layout,
                                                                             const RayView* views, Slices slices,
                                                                             Block stack) {
    __shared__ Sheet sheets[warps][lines];
    __shared__ Crossing<Kind, Depth> crossings[warps][32];
    const int firstView = blockIdx.x * lines, firstColumn = blockIdx.y * warps, firstRow = blockIdx.z * 32 * Depth;
    const int viewCount = stack.shape.planes - firstView, columnCount = stack.shape.columns - firstColumn;
    bool used = false;
    if (threadIdx.x < warps * lines) {
        const int column = threadIdx.x / lines, view = threadIdx.x % lines;
        Sheet sheet = sheetOf(layout, views[firstView + min(view, viewCount - 1)], firstColumn + column);
        used = sheet.axis == slices.axis && view < viewCount && column < columnCount;
        if (!used) {
            sheet.start = -2;
            sheet.step = 0;
        }
        sheets[column][view] = sheet;
    }
    if (!__syncthreads_or(used)) return;

    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const Columns columns = slices.columns;
    const float topDown = firstRow - middleRow(stack.shape), down = topDown + lane;
    float sums[lines][Depth] = {};
#pragma unroll 1
    for (int first = 0; first < slices.count; first += 32 / lines) {
        __syncthreads();  // warps that keep in step find each other's data in the L1 cache
        // Each lane works out one crossing for the warp.
        const int own = first + lane / lines;
        const bool inside = crossings[warp][lane].set(sheets[warp][lane % lines], slices, own, topDown);
        __syncwarp();
        const auto* crossing = crossings[warp];
#pragma unroll 1
        for (unsigned waiting = __ballot_sync(allLanes, inside); waiting != 0; waiting >>= lines, crossing += lines)
#pragma unroll
            for (int line = 0; line < lines; ++line)
                if (waiting >> line & 1) crossing[line].addTo(sums[line], columns, lane);
    }
    const float gain = 1 / slices.scale.gain();
#pragma unroll
    for (int line = 0; line < lines; ++line)
#pragma unroll
        for (int k = 0; k < Depth; ++k)
            sums[line][k] *= gain * sheets[warp][line].stepLength(down + 32 * k, layout.voxel.z);
    addToOutputs(sums, {stack.row(firstView, firstRow) + firstColumn, stack.planeStride, 1, stack.shape.columns,
                        viewCount, columnCount, static_cast<int>(stack.shape.rows) - firstRow});
}

}  // namespace

void projectSheets(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape;
    const auto rays = device.upload(call.task.views);
    const bool fast = call.task.precision == Precision::fast;
    const auto largest = fast ? largestMagnitude(device, call.volume) : Buffer<double>();
    const HalfScale scale{largest.get(), 8192};  // a difference, and a sum of two of those, is still finite
    // Deep warps lose at `exact`, which needs more blocks to hide its loads, and where most of their rays miss a slab.
    const int depth = fast && call.volume.shape.planes > 384 ? depthFor(stack.rows) : 4;
    const auto kernel = !fast        ? projectSlices<Precision::exact, 4>
                        : depth == 4 ? projectSlices<Precision::fast, 4>
                                     : projectSlices<Precision::fast, 8>;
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
                                volume.across,  scale};
            const Strided from{volume.data + part.begin * volume.sliceStride,
                               {volume.acrossStride, volume.upStride, volume.sliceStride}};
            const Strided to{buffer.columns.data + pitch - fast, {pitch, 1, (volume.across + 2) * pitch}};
            const Vector3<int> size{volume.across, volume.up + fast, slices.count};
            if (fast)
                reorder(device, from, to, size, Write::replace, MeanAndDifference{volume.up, scale});
            else
                reorder(device, from, to, size, Write::replace);
            for (const Range views : Range{0, stack.planes}.split(viewsEach)) {
                const Block target{
                    call.stack.row(views.begin, 0), {stack.columns, stack.rows, views.size()}, call.stack.planeStride};
                const dim3 blocks = blocksOf(ceilDiv(views.size(), lines), ceilDiv(stack.columns, warps),
                                             ceilDiv(stack.rows, 32 * depth));
                launch(device, kernel, {blocks, threads}, call.task.layout, rays.get() + views.begin, slices, target);
                device.pace(progress, 0.5 * (axis + static_cast<double>(part.end) / volume.slices));
            }
        }
    }
}

}  // namespace tomodesk::cuda
