// The transpose of project_sheets.cu at `fast`. A warp owns 16 vertical lines of 128 voxels in one slice. Its threads
// gather rows for 4 sheets at 8 heights, in half floats, and the tensor cores share the results among the lines.
#include <algorithm>
#include <utility>

#include "kernels/base/range.hpp"
#include "kernels/cuda/halves.cuh"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/projector/sheet_table.cuh"
#include "kernels/cuda/reorder.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int lines = 16, warps = 8, depth = 128, threads = 32 * warps;
constexpr int mostViews = 256;
/// Rows or columns for each voxel. Past these, the weights would lose too much in half floats, or take too many passes.
constexpr float leastStep = 0.35f, mostStep = 16;
/// It keeps the slopes of the weights normal numbers in half floats.
constexpr float weightGain = 64;

/// The stack times its step lengths, as [view][column][word]. Word n holds rows n - 1 and n, which are zero where
/// they don't exist.
struct Words {
    const unsigned* data;
    int rows, pitch;
};

struct TwoRows {
    StepLength stepLength;
    int rows;
    HalfScale scale;

    __device__ float operator()(const Strided& stack, Vector3<int> at) const {
        const float gain = scale.gain();
        const auto value = [&](int row) {
            return row >= 0 && row < rows ? gain * stepLength({at.x, row, at.z}) * stack[{at.x, row, at.z}] : 0;
        };
        return __uint_as_float(bitsOf(__floats2half2_rn(value(at.y - 1), value(at.y))));
    }
};

/// The part of a view that a block reads.
struct alignas(16) Window {
    int word;
    unsigned short words, column, columns;  ///< no columns if they don't fit in a tile, and stay in the card's memory
    unsigned short reach;                   ///< the largest of its sheets'
};

struct Tiling {
    int columns, pitch;

    /// A tile is its columns' words, and then their sheets.
    __host__ __device__ int wordBytes() const { return columns * pitch * 4; }
    __host__ __device__ int tileBytes() const { return wordBytes() + columns * sizeof(Sheet); }
};

struct Arguments {
    SheetTable table;
    Words words;
    Tiling tiling;
    SlicedVolume volume;
    HalfScale scale;
    int axis;
    bool flat;  ///< the rows that a block meets then lie between those of its first and last column
};

/// What one lane works out about a sheet for its warp. Places among the words have 16 bits of fraction.
struct alignas(16) SheetTask {
    int place, step;  ///< at the lowest voxel, and from there to the eighth above it
    half2 sharpness;
    float across;
};

/// What a block works out for each view before it starts.
struct alignas(16) Plan {
    Window windows[mostViews];
    ushort2 columns[mostViews][warps];  ///< those that cross each warp's lines; the second is past the last
    SheetTask tasks[warps][32];
    /// The views that reach the block, in order, and then `mostViews`.
    short needed[mostViews + 1];
};

/// A sheet meets the block's voxels at evenly spaced places among its words. A voxel at n + f, for f in [0, 1), lies
/// between the rows of word n, and takes from those within a step of it.
struct Places {
    float first, step;

    __device__ Places(const Sheet& sheet, float slice, int firstZ, int rows)
        : step(reciprocal(sheet.rowHeight(slice))) {
        first = fmaf(firstZ - sheet.middleHeight(slice), step, 0.5f * (rows + 1));
    }
    /// The words to read are n alone if this is 0, and else n - reach, n - reach + 2 and so on to n + reach.
    __device__ int reach() const { return fabsf(step) <= 1 ? 0 : 2 * __float2int_ru(0.5f * fabsf(step)) - 1; }
    /// These two allow for rounding.
    __device__ float lowest() const { return first + fminf((depth - 1) * step, 0) - 0.02f; }
    __device__ float highest() const { return first + fmaxf((depth - 1) * step, 0) + 0.02f; }
};

/// Each group of `warps` threads takes a view.
__device__ void planViews(const Arguments& in, int firstZ, Plan& plan) {
    const int firstLine = blockIdx.x * lines, own = threadIdx.x % warps;
    const auto slice = static_cast<int>(blockIdx.y * warps + own);
    for (int first = 0; first < in.table.count; first += threads / warps) {
        const int view = first + threadIdx.x / warps;
        int2 columns{};
        if (view < in.table.count && slice < in.volume.slices)
            columns = in.table.crossing(view, in.axis, slice, firstLine - 1, min(firstLine + lines, in.volume.across));
        float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY, reach = 0;
        for (int column = columns.x; column < columns.y; column += in.flat ? max(columns.y - 1 - columns.x, 1) : 1) {
            const Places places(in.table.sheets[view * in.table.columns + column], slice, firstZ, in.words.rows);
            left = columns.x;
            right = columns.y;
            reach = fmaxf(reach, places.reach());
            top = fminf(top, places.lowest());
            bottom = fmaxf(bottom, places.highest());
        }
        for (int lanes = 1; lanes < warps; lanes *= 2) {
            const auto other = [lanes](float value) { return __shfl_xor_sync(allLanes, value, lanes); };
            left = fminf(left, other(left));
            right = fmaxf(right, other(right));
            reach = fmaxf(reach, other(reach));
            top = fminf(top, other(top));
            bottom = fmaxf(bottom, other(bottom));
        }
        if (view >= in.table.count) continue;
        plan.columns[view][own] = make_ushort2(columns.x, columns.y);
        top -= reach;
        bottom += reach;
        if (own != 0) continue;
        plan.needed[view] = bottom >= 0 && top <= in.words.rows + 1;
        const int word = __float2int_rd(top) & ~3;
        const bool fits = right - left <= in.tiling.columns && bottom - word < in.tiling.pitch;
        const auto narrow = [](float value) { return static_cast<unsigned short>(__float2uint_rz(value)); };
        plan.windows[view] = {word, narrow(bottom + 1 - word), narrow(left), narrow(fits ? right - left : 0),
                              narrow(reach)};
    }
    __syncthreads();
    if (threadIdx.x < 32) {
        int count = 0;
        for (int view = threadIdx.x; view < mostViews; view += 32) {
            const bool needed = view < in.table.count && plan.needed[view];
            const unsigned others = __ballot_sync(allLanes, needed);
            __syncwarp();
            if (needed) plan.needed[count + __popc(others & ((1u << threadIdx.x) - 1))] = view;
            count += __popc(others);
        }
        if (threadIdx.x == 0) plan.needed[count] = mostViews;
    }
    __syncthreads();
}

/// Only two warps copy a window, since each that takes part repeats the set-up. Eight threads take a column.
__device__ void copyWindow(const Arguments& in, const Plan& plan, int view, unsigned turn, unsigned tile) {
    constexpr int copiers = 64;
    if (threadIdx.x / copiers != turn % (threads / copiers)) return;
    const Window window = plan.windows[view];
    const auto* sheets = reinterpret_cast<const uint4*>(in.table.sheets + (view * in.table.columns + window.column));
#pragma unroll 1
    for (int half = threadIdx.x % copiers; half < 2 * window.columns; half += copiers)
        copyAsync(tile + in.tiling.wordBytes() + half * 16, sheets + half, true);
    const int own = threadIdx.x % 8 * 4, pitch = in.words.pitch, words = window.words - own, start = window.word + own;
    const bool inside = window.word >= 0 && window.word + window.words <= pitch;
#pragma unroll 1
    for (int column = threadIdx.x % copiers / 8; column < window.columns; column += copiers / 8) {
        const unsigned* from = in.words.data + ((view * in.table.columns + window.column + column) * pitch + start);
        const unsigned to = tile + (column * in.tiling.pitch + own) * 4;
        // One batch with no tests of the edges serves most windows.
        constexpr int batch = 7 * 32;
#pragma unroll
        for (int word = 0; word < batch; word += 32)
            if (inside && word < words) copyAsync(to + 4 * word, from + word, true);
#pragma unroll 1
        for (int word = inside ? batch : 0; word < words; word += 32)
            copyAsync(to + 4 * word, from + word, start + word >= 0 && start + word < pitch);
    }
}

using Sums = float[depth / 8][4];

/// One thread's sheet, at its heights.
struct Gather {
    int place, step;
    half2 sharpness;
    unsigned shares[2];  ///< of lines g and g + 8

    /// Adds the words `reach` before and after each place's own or, if not `Two`, that alone.
    template <bool Two, class Load>
    __device__ void addTo(Sums& sums, int reach, Load load) const {
        // A row's weight is a line in the fraction, cut off at zero.
        constexpr float perFraction = weightGain * 0x1p-16f;
        const half2 slope = __hmul2(sharpness, __float2half2_rn(perFraction));
        const auto offset = [&](int first, int second) {
            return __hfma2(sharpness, __floats2half2_rn(-weightGain * first, -weightGain * second),
                           __float2half2_rn(weightGain));
        };
        const half2 before = offset(reach, reach - 1), after = offset(reach, reach + 1);
        const half2 across = __hmul2(sharpness, __floats2half2_rn(-perFraction, perFraction));
#pragma unroll
        for (int k = 0; k < depth / 8; ++k) {
            const int at = place + k * step;
            const half2 fraction = __half2half2(__ushort2half_rz(static_cast<unsigned short>(at)));
            half2 terms;
            if constexpr (Two)
                terms = __hfma2(halvesOf(load(at, -reach)), positivePart(fraction, __hneg2(slope), before),
                                __hmul2(halvesOf(load(at, reach)), positivePart(fraction, slope, after)));
            else
                terms = __hmul2(halvesOf(load(at, 0)), positivePart(fraction, across, after));
            multiplyAdd(sums[k], shares[0], shares[1], bitsOf(terms));
        }
    }
};

/// With places that count from `origin`.
__device__ SheetTask taskOf(const Sheet& sheet, float slice, const Places& places, int origin) {
    // Counted from the middle height, the rounding of the step adds up least.
    const int step = __float2int_rn(places.step * 0x1p19f);
    const int middle = __float2int_rn(fmaf(0.5f * depth, places.step, places.first - origin) * 0x1p16f);
    constexpr int lostOnAverage = 10;  // as the fraction is cut to a half float
    return {middle - step * (depth / 16) + lostOnAverage, step, __float2half2_rn(fabsf(sheet.rowHeight(slice))),
            sheet.across(slice) - blockIdx.x * lines};
}

__device__ Gather gatherOf(SheetTask task) {
    const int group = threadIdx.x % 32 / 4;
    const auto share = [&](int line) {
        const float value = __saturatef(1 - fabsf(task.across - line));
        return bitsOf(__floats2half2_rn(value, value));
    };
    return {task.place + (group * task.step >> 3), task.step, task.sharpness, {share(group), share(group + 8)}};
}

/// Adds `count` sheets, at most 32, from column `first` of a tile on. Each lane works one out for the warp.
__device__ void addFromTile(Sums& sums, const Arguments& in, const char* tile, Window window, int first, int count,
                            float slice, int firstZ, SheetTask* tasks) {
    const int lane = threadIdx.x % 32, column = first + min(lane, count - 1);
    const Sheet sheet = reinterpret_cast<const Sheet*>(tile + in.tiling.wordBytes())[column];
    SheetTask task = taskOf(sheet, slice, Places(sheet, slice, firstZ, in.words.rows), window.word);
    task.place += column * in.tiling.pitch << 16;
    if (lane >= count) task.across = -1;
    __syncwarp();
    tasks[lane] = task;
    __syncwarp();

    const auto load = [words = sharedAddress(tile)](int at, int shift) {
        return loadShared(__dp2a_lo(static_cast<unsigned>(at), 4u << 8, words) + 4 * shift);
    };
    const auto forEachFour = [&](auto visit) {
#pragma unroll 1
        for (int done = 0; done < count; done += 4) visit(gatherOf(tasks[done + lane % 4]));
    };
    if (window.reach == 0) return forEachFour([&](const Gather& gather) { gather.addTo<false>(sums, 0, load); });
    if (window.reach == 1) return forEachFour([&](const Gather& gather) { gather.addTo<true>(sums, 1, load); });
#pragma unroll 1
    for (int reach = 1; reach <= window.reach; reach += 2)
        forEachFour([&](const Gather& gather) { gather.addTo<true>(sums, reach, load); });
}

/// Adds four sheets of a view from column `first` on, short of `end`.
__device__ void addFromCard(Sums& sums, const Arguments& in, int view, int first, int end, int reach, float slice,
                            int firstZ) {
    const int column = first + threadIdx.x % 4, index = view * in.table.columns + min(column, end - 1);
    const Sheet sheet = in.table.sheets[index];
    const Places places(sheet, slice, firstZ, in.words.rows);
    const int origin = __float2int_rd(places.lowest());
    SheetTask task = taskOf(sheet, slice, places, origin);
    if (column >= end) task.across = -1;
    gatherOf(task).addTo<true>(sums, reach, [&](int at, int shift) {
        const auto word = static_cast<unsigned>(origin + (at >> 16) + shift);
        return in.words.data[index * in.words.pitch + min(word, in.words.pitch - 1u)];  // the last is zero
    });
}

/// Goes through shared memory, so that neighbouring threads write neighbouring floats whichever way the lines run.
__device__ void addToVolume(const Sums& sums, const Arguments& in, int firstZ) {
    constexpr int heights = 16, pitch = warps * lines + 4;
    static_assert(heights * pitch * sizeof(float) <= sizeof(Plan));
    auto* turned = reinterpret_cast<float*>(dynamicShared());
    const SlicedVolume& volume = in.volume;
    const bool linesAreDense = volume.acrossStride == 1;
    const int place = threadIdx.x % (warps * lines), firstHeight = threadIdx.x / (warps * lines);
    const int line = blockIdx.x * lines + (linesAreDense ? place % lines : place / warps),
              slice = blockIdx.y * warps + (linesAreDense ? place / lines : place % warps);
    const int count = line < volume.across && slice < volume.slices ? volume.up - firstZ - firstHeight : 0;
    float* result = volume.data + slice * volume.sliceStride + line * volume.acrossStride +
                    (firstZ + firstHeight) * volume.upStride;
    const int lineStep = linesAreDense ? 1 : warps;
    float* own = turned + threadIdx.x % 4 * 2 * pitch + threadIdx.x % 32 / 4 * lineStep +
                 threadIdx.x / 32 * (linesAreDense ? lines : 1);
    const float gain = 1 / (in.scale.gain() * weightGain);
#pragma unroll
    for (int first = 0; first < depth; first += heights) {
        __syncthreads();
#pragma unroll
        for (int z = 0; z < heights; z += 8)
#pragma unroll
            for (int k = 0; k < 4; ++k) own[(z + k % 2) * pitch + k / 2 * 8 * lineStep] = sums[(first + z) / 8][k];
        __syncthreads();
#pragma unroll
        for (int z = 0; z < heights; z += 2, result += 2 * volume.upStride)
            if (first + z < count) store(result, gain * turned[(firstHeight + z) * pitch + place], Write::add);
    }
}

__global__ __launch_bounds__(threads, 2) void backprojectWindows(Arguments in, int firstLayer) {
    Plan& plan = *reinterpret_cast<Plan*>(dynamicShared());
    const int firstZ = (firstLayer + blockIdx.z) * depth, warp = threadIdx.x / 32, slice = blockIdx.y * warps + warp;
    planViews(in, firstZ, plan);
    int view = plan.needed[0];
    if (view == mostViews) return;

    // One tile is copied while the other is read.
    const char* tiles = reinterpret_cast<const char*>(&plan + 1);
    Sums sums = {};
    copyWindow(in, plan, view, 0, sharedAddress(tiles));
#pragma unroll 1
    for (int done = 0; view < mostViews; ++done) {
        const int next = plan.needed[done + 1], offset = (done & 1) * in.tiling.tileBytes();
        const ushort2 columns = plan.columns[view][warp];
        waitForCopies();
        __syncthreads();
        if (next < mostViews) copyWindow(in, plan, next, done, sharedAddress(tiles) + (offset ^ in.tiling.tileBytes()));
        const Window window = plan.windows[view];
        if (window.columns > 0) {
#pragma unroll 1
            for (int first = columns.x; first < columns.y; first += 32)
                addFromTile(sums, in, tiles + offset, window, first - window.column, min(columns.y - first, 32), slice,
                            firstZ, plan.tasks[warp]);
        } else {
#pragma unroll 1
            for (int reach = 1; reach <= (window.reach | 1); reach += 2)
#pragma unroll 1
                for (int first = columns.x; first < columns.y; first += 4)
                    addFromCard(sums, in, view, first, columns.y, reach, slice, firstZ);
        }
        view = next;
    }

    addToVolume(sums, in, firstZ);
}

Tiling chooseTiling(const Extremes& extremes) {
    // Columns that start 8 banks apart keep a warp's four sheets out of each other's way.
    const auto words = static_cast<Index>((depth + lines) * extremes.mostStep) + 8;
    return {static_cast<int>(1.1f * std::hypot(lines + 1.f, 1.f * warps) * extremes.columnsPerVoxel) + 2,
            static_cast<int>(roundUp(words - 8, 16) + 8)};
}

}  // namespace

bool backprojectSheetsInHalves(Device& device, const ProjectorCall& call, Progress& progress) {
    if (call.task.precision == Precision::exact) return false;
    const Extremes extremes = extremesOf(call.task);
    if (extremes.leastStep < leastStep || extremes.mostStep > mostStep || extremes.columnsPerVoxel > mostStep)
        return false;
    const Tiling tiling = chooseTiling(extremes);
    const Index sharedBytes = Index{sizeof(Plan)} + 2 * tiling.tileBytes();
    if (std::cmp_greater(sharedBytes, device.properties().sharedMemPerBlockOptin)) return false;

    constexpr int instructionsPerUpdate = 10;
    const Shape stack = call.stack.shape, size = call.volume.shape;
    const Index pitch = roundUp(stack.rows + 2, 8), viewBytes = stack.columns * (4 * pitch + Index{sizeof(Sheet)});
    const Index layerUpdates = size.planeSize() * depth;
    const Index updates =
        device.updatesPerLaunch(instructionsPerUpdate * static_cast<int>(std::ceil(extremes.mostStep)));
    const Index most =
        std::clamp<Index>(std::min(device.scratchFor(stack.bytes()) / viewBytes, updates / layerUpdates), 1, mostViews);
    const Index viewsEach = ceilDiv(stack.planes, ceilDiv(stack.planes, most));
    const Index layersEach = std::max<Index>(updates / (layerUpdates * viewsEach), 1);
    const auto words = device.allocate<unsigned>(viewsEach * stack.columns * pitch);
    const bool flat =
        std::ranges::all_of(call.task.views, [](const RayView& view) { return view.radiansPerColumn == 0; });
    const auto largest = largestMagnitude(device, call.stack);
    // No ray goes further between two slices than across a voxel.
    const HalfScale scale{largest.get(), 16384 / (weightGain * length(call.task.layout.voxel))};
    for (const Range part : Range{0, stack.planes}.split(viewsEach)) {
        const ProjectorTask batch{call.task.layout, call.task.views.subspan(part.begin, part.size())};
        const ListedSheets listed(device, batch);
        const SheetTable& table = listed.table();
        const auto rows = static_cast<int>(stack.rows);
        reorder(device, {call.stack.row(part.begin, 0), {1, stack.columns, call.stack.planeStride}},
                {reinterpret_cast<float*>(words.get()), {pitch, 1, stack.columns * pitch}},
                {table.columns, static_cast<int>(pitch), table.count}, Write::replace,
                TwoRows{{table, middleRow(stack), call.task.layout.voxel.z}, rows, scale});
        for (const int axis : {0, 1}) {
            if (!mayAdvanceAlong(batch, axis)) continue;
            const Arguments arguments{table,  {words.get(), rows, static_cast<int>(pitch)},
                                      tiling, SlicedVolume::of(call.volume, axis),
                                      scale,  axis,
                                      flat};
            for (const Range layers : Range{0, ceilDiv(size.planes, depth)}.split(layersEach)) {
                const dim3 blocks = blocksOf(ceilDiv(arguments.volume.across, lines),
                                             ceilDiv(arguments.volume.slices, warps), layers.size());
                launch(device, backprojectWindows, {blocks, threads, sharedBytes}, arguments,
                       static_cast<int>(layers.begin));
                device.pace(progress, static_cast<double>(part.end) / stack.planes);
            }
        }
    }
    return true;
}

}  // namespace tomodesk::cuda
