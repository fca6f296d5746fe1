// The projector for an upright detector. The lanes of a warp run along z, over data that are stored with z fastest, so
// each load reads neighbouring floats and all else about a sheet of rays is worked out once for the warp.
#include "engine/core/range.hpp"
#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/projector.hpp"
#include "kernels/cuda/reorder.cuh"
#include "kernels/cuda/sheet.cuh"

namespace tomodesk::cuda {
namespace {

/// A warp owns `lines` vertical lines of 32 * Depth outputs.
constexpr int warps = 8, lines = 8, threads = 32 * warps;
/// Zeros above and below each stored line. A position that is clamped to the last but one meets only zeros.
constexpr int padding = 3;

/// Vertical lines of `length` values between their padding.
struct Columns {
    float* data;  ///< the first value of the first line
    int length, pitch;
    float span = length + 2 * padding - 3, perSpan = 1 / span;  ///< of the positions that a Walk can take
    unsigned valueBytes = sizeof(float);  ///< for `advanced`, which the assembler would take apart given a constant
};

struct ColumnBuffer {
    ColumnBuffer(const Device& device, Index count, Index length)
        : memory(device.zeros<float>(count * pitchFor(length))),
          columns{memory.get() + padding, static_cast<int>(length), static_cast<int>(pitchFor(length))} {}

    static Index pitchFor(Index length) { return length + 2 * padding; }

    Buffer<float> memory;
    Columns columns;
};

/// Evenly spaced positions on a line, clamped into its padding at no cost: saturation is free with a multiply-add.
class Walk {
public:
    __device__ Walk(float first, float step, const Columns& columns)
        : span_(columns.span), first_((first + (padding - 1)) * columns.perSpan), step_(step * columns.perSpan) {}

    /// The index at or below position k, or the nearest one, and the position's distance from it.
    template <bool Nearest>
    __device__ unsigned index(int k, float& fraction) const {
        constexpr float wholeNumbers = 0x1p23f;
        const float share = __saturatef(fmaf(k, step_, first_));
        const float whole = Nearest ? fmaf(share, span_, wholeNumbers) : __fmaf_rd(share, span_, wholeNumbers);
        fraction = fmaf(share, span_, wholeNumbers - whole);
        return __float_as_uint(whole);
    }
    /// What `index` counts from.
    static constexpr int firstIndex = 0x4b000000 + padding - 1;

private:
    float span_, first_, step_;
};

/// The block's outputs, which lie in an array at line * lineStride + warp * warpStride + z * zStride.
struct Outputs {
    float* first;
    Index lineStride, warpStride, zStride;
    int lineCount, warpCount, zCount;
};

/// Goes through shared memory, so that neighbouring threads write neighbouring floats.
template <int Depth>
__device__ void addToOutputs(const float (&sums)[lines][Depth], const Outputs& outputs) {
    __shared__ float turned[32][warps * lines + 1];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, place = threadIdx.x % 64;
    const bool linesAreDense = outputs.lineStride == 1;
    const int toLine = linesAreDense ? place % 8 : place / 8, toWarp = linesAreDense ? place / 8 : place % 8;
    float* column = outputs.first + toLine * outputs.lineStride + toWarp * outputs.warpStride;
    const int zCount = toLine < outputs.lineCount && toWarp < outputs.warpCount ? outputs.zCount : 0;
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
        __syncthreads();
#pragma unroll
        for (int line = 0; line < lines; ++line) turned[lane][warp * lines + line] = sums[line][k];
        __syncthreads();
        float before[8];
#pragma unroll
        for (int n = 0; n < 8; ++n) {
            const int z = 32 * k + 4 * n + threadIdx.x / 64;
            before[n] = z < zCount ? column[z * outputs.zStride] : 0;
        }
#pragma unroll
        for (int n = 0; n < 8; ++n) {
            const int z = 32 * k + 4 * n + threadIdx.x / 64;
            if (z < zCount) column[z * outputs.zStride] = before[n] + turned[z % 32][toWarp * lines + toLine];
        }
    }
}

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

    template <int Depth>
    __device__ void addTo(float (&sums)[Depth], const Columns& columns, int lane) const {
        // near * share + far * (1 - share) is (near + far * ratio) * share, which saves two instructions.
        const Crossing own = *this;
        const float ratio = (1 - own.nearShare) * reciprocal(own.nearShare);
        const float* near = advanced(columns.data - Walk::firstIndex, own.nearLine, columns.valueBytes);
        const Walk walk(fmaf(lane, own.heightPerRow, own.height), 32 * own.heightPerRow, columns);
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            float up;
            const unsigned z = walk.index<false>(k, up);
            const float *a = advanced(near, z, columns.valueBytes),
                        *b = advanced(near, z + columns.pitch, columns.valueBytes);
            const float lower = fmaf(ratio, __ldg(b), __ldg(a)), upper = fmaf(ratio, __ldg(b + 1), __ldg(a + 1));
            sums[k] = fmaf(own.nearShare, fmaf(up, upper - lower, lower), sums[k]);
        }
    }
};

/// A block takes 8 columns, one to a warp, in 8 views.
template <int Depth>
__global__ __launch_bounds__(threads, Depth == 8 ? 2 : 3) void projectSlices(ProjectorLayout layout,
                                                                             const RayView* views, Slices slices,
                                                                             Block stack) {
    __shared__ Sheet sheets[warps][lines];
    __shared__ Crossing crossings[warps][32];
    const int firstView = blockIdx.x * lines, firstColumn = blockIdx.y * warps, firstRow = blockIdx.z * 32 * Depth;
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
    float sums[lines][Depth] = {};
#pragma unroll 1
    for (int first = 0; first < slices.count; first += 32 / lines) {
        __syncthreads();  // warps that keep in step find each other's data in the L1 cache
        // Each lane works out one crossing for the warp.
        const int own = first + lane / lines;
        const bool inside = crossings[warp][lane].set(sheets[warp][lane % lines], slices, own, topDown, 32 * Depth);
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
        for (int k = 0; k < Depth; ++k) sums[line][k] *= sheets[warp][line].stepLength(down + 32 * k, layout.voxel.z);
    addToOutputs(sums, {stack.row(firstView, firstRow) + firstColumn, stack.planeStride, 1, stack.shape.columns,
                        viewCount, columnCount, static_cast<int>(stack.shape.rows) - firstRow});
}

/// The sheets of some views, and their values as [view][column][row].
struct Views {
    Sheet* sheets;
    int2* columnsAlong;  ///< for each view and axis, the first column that advances along it and the one past the last
    Columns values;
    int count, columns;
};

/// A block to a view.
__global__ void listSheets(ProjectorLayout layout, const RayView* rays, Views views) {
    int2* along = views.columnsAlong + 2 * blockIdx.x;
    if (threadIdx.x < 2) along[threadIdx.x] = {views.columns, 0};
    __syncthreads();
    for (int column = threadIdx.x; column < views.columns; column += blockDim.x) {
        const Sheet sheet = sheetOf(layout, rays[blockIdx.x], column);
        views.sheets[Index{blockIdx.x} * views.columns + column] = sheet;
        atomicMin(&along[sheet.axis].x, column), atomicMax(&along[sheet.axis].y, column + 1);
    }
}

struct StepLength {
    Views views;
    float middleRow, voxelHeight;

    __device__ float operator()(Vector3<int> at) const {
        return views.sheets[Index{at.z} * views.columns + at.x].stepLength(at.y - middleRow, voxelHeight);
    }
};

/// Those of `columns` whose sheets cross a slice between `low` and `high`. The crossings are in order.
__device__ int2 columnsCrossing(const Sheet* sheets, int2 columns, float slice, float low, float high) {
    if (columns.x >= columns.y) return {};
    const bool rising = sheets[columns.x].across(slice) <= sheets[columns.y - 1].across(slice);
    const auto firstPast = [&](float bound) {
        int first = columns.x, end = columns.y;
        while (first < end) {
            const int middle = (first + end) / 2;
            if ((sheets[middle].across(slice) >= bound) == rising)
                end = middle;
            else
                first = middle + 1;
        }
        return first;
    };
    return {firstPast(rising ? low : high), firstPast(rising ? high : low)};
}

/// What the rows of one detector column give to voxels that lie `step` rows apart: the transpose of interpolating in z.
template <int Depth>
__device__ void gatherRows(const Columns& columns, int index, float row, float step, float (&values)[Depth]) {
    const int rows = columns.length;
    const float* column = columns.data + index * columns.pitch;
    const float sharpness = reciprocal(fabsf(step));
    const Walk walk(row, 32 * step, columns);
    const float* shifted = column - Walk::firstIndex;
    float f;
    if (fabsf(step) <= 1.000001f) {
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            const float* at = advanced(shifted, walk.index<false>(k, f), columns.valueBytes);
            values[k] = __ldg(at) * __saturatef(fmaf(-f, sharpness, 1)) +
                        __ldg(at + 1) * __saturatef(fmaf(f, sharpness, 1 - sharpness));
        }
    } else if (fabsf(step) <= 1.5f) {
#pragma unroll
        for (int k = 0; k < Depth; ++k) {
            const float* at = advanced(shifted, walk.index<true>(k, f), columns.valueBytes);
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
__global__ __launch_bounds__(threads, Depth == 8 ? 2 : 3) void backprojectViews(Views views, int axis,
                                                                                SlicedVolume volume, int firstLayer) {
    const int lane = threadIdx.x % 32, firstLine = blockIdx.x * lines, firstSlice = blockIdx.y * warps;
    const int firstZ = (firstLayer + blockIdx.z) * 32 * Depth, rows = views.values.length;
    const auto slice = static_cast<float>(min(firstSlice + static_cast<int>(threadIdx.x / 32), volume.slices - 1));
    const float lineEnd = min(firstLine + lines, volume.across), middle = 0.5f * (rows - 1);
    float sums[lines][Depth] = {};
    bool used = false;
    for (int firstView = 0; firstView < views.count; firstView += 32) {
        const int own = firstView + lane;
        const int2 crossing = own >= views.count
                                  ? int2{}
                                  : columnsCrossing(views.sheets + Index{own} * views.columns,
                                                    views.columnsAlong[2 * own + axis], slice, firstLine - 1, lineEnd);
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
                gatherRows(views.values, __shfl_sync(allLanes, index, k),
                           fmaf(lane, itsStep, __shfl_sync(allLanes, row, k)), itsStep, values);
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

/// Deep warps share their set-up over more outputs, but waste lanes on a short line.
int depthFor(Index length) {
    if (getenv("TUNE_DEPTH")) return 4;
    return roundUp(length, 256) <= 1.3 * roundUp(length, 128) ? 8 : 4;
}

constexpr int instructionsPerUpdate = 20;

}  // namespace

void projectSheets(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape;
    const auto rays = device.upload(call.task.views);
    const int depth = depthFor(stack.rows);
    for (const int axis : {0, 1}) {
        if (!mayAdvanceAlong(call.task, axis)) continue;
        const SlicedVolume volume = SlicedVolume::of(call.volume, axis);
        const Index sliceBytes = Shape{ColumnBuffer::pitchFor(volume.up), volume.across + 2, 1}.bytes();
        const Index slicesEach =
            std::clamp<Index>(Device::scratchFor(call.volume.shape.bytes()) / sliceBytes, 1, volume.slices);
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
                launch(device, depth == 8 ? projectSlices<8> : projectSlices<4>, {blocks, threads}, call.task.layout,
                       rays.get() + views.begin, slices, target);
                device.pace(progress, 0.5 * (axis + static_cast<double>(part.end) / volume.slices));
            }
        }
    }
}

void backprojectSheets(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape, size = call.volume.shape;
    const auto rays = device.upload(call.task.views);
    const int depth = depthFor(size.planes);
    const Index layerUpdates = size.planeSize() * 32 * depth, updates = device.updatesPerLaunch(instructionsPerUpdate);
    const Index viewBytes =
        stack.columns * (ColumnBuffer::pitchFor(stack.rows) * Index{sizeof(float)} + Index{sizeof(Sheet)});
    const Index most = std::clamp<Index>(
        std::min(Device::scratchFor(stack.bytes()) / viewBytes, updates / layerUpdates), 1, stack.planes);
    const Index viewsEach = ceilDiv(stack.planes, ceilDiv(stack.planes, most));
    const ColumnBuffer buffer(device, viewsEach * stack.columns, stack.rows);
    const auto sheets = device.allocate<Sheet>(viewsEach * stack.columns);
    const auto columnsAlong = device.allocate<int2>(2 * viewsEach);
    const Index pitch = buffer.columns.pitch, layersEach = std::max<Index>(updates / (layerUpdates * viewsEach), 1);
    for (const Range part : Range{0, stack.planes}.split(viewsEach)) {
        const Views views{sheets.get(), columnsAlong.get(), buffer.columns, static_cast<int>(part.size()),
                          static_cast<int>(stack.columns)};
        launch(device, listSheets, {blocksOf(part.size()), threads}, call.task.layout, rays.get() + part.begin, views);
        reorder(device, {call.stack.row(part.begin, 0), {1, stack.columns, call.stack.planeStride}},
                {buffer.columns.data, {pitch, 1, stack.columns * pitch}},
                {views.columns, buffer.columns.length, views.count}, Write::replace,
                StepLength{views, middleRow(stack), call.task.layout.voxel.z});
        for (const int axis : {0, 1}) {
            if (!mayAdvanceAlong({call.task.layout, call.task.views.subspan(part.begin, part.size())}, axis)) continue;
            const SlicedVolume volume = SlicedVolume::of(call.volume, axis);
            for (const Range layers : Range{0, ceilDiv(size.planes, 32 * depth)}.split(layersEach)) {
                const dim3 blocks =
                    blocksOf(ceilDiv(volume.across, lines), ceilDiv(volume.slices, warps), layers.size());
                launch(device, depth == 8 ? backprojectViews<8> : backprojectViews<4>, {blocks, threads}, views, axis,
                       volume, static_cast<int>(layers.begin));
                device.pace(progress, static_cast<double>(part.end) / stack.planes);
            }
        }
    }
}

}  // namespace tomodesk::cuda
