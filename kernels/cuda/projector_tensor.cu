// The parallel-beam projector and its transpose, as banded products.
#include <tuple>

#include "engine/core/progress.hpp"
#include "kernels/cuda/banded_product.cuh"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/projector.hpp"
#include "kernels/cuda/sheet.cuh"

namespace tomodesk::cuda {
namespace {

/// Well inside the range of half floats.
constexpr float largestHalf = 16384;

/// Column c of a view crosses slice i at start + c * perColumn + i * step.
struct alignas(16) Crossings {
    float start, perColumn, step, stepLength;
    int axis, view;
};

Crossings crossingsOf(const ProjectorTask& task, int view) {
    const RayView& rays = task.views[view];
    const Sheet first = sheetOf(task.layout, rays, 0);
    const Vec3f perColumn = rays.origin.perColumn;
    return {first.start, perColumn[1 - first.axis] - first.step * perColumn[first.axis],
            first.step,  std::sqrt(first.levelStepSquared),
            first.axis,  view};
}

/// Row r lies at height first + r * step in every view.
struct RowHeights {
    float first, step;

    static RowHeights of(const ProjectorTask& task) {
        const DetectorField& origin = task.views[0].origin;
        return {origin.middle.z - middleRow(task.layout.stack) * origin.perRow.z, origin.perRow.z};
    }
};

/// The volume, interpolated to the height of each detector row.
struct VolumeAtRows {
    SlicedVolume volume;
    RowHeights heights;
    HalfScale scale;
    bool linesAreAdjacent;

    __device__ float gain(int) const { return scale.gain(); }
    __device__ float value(int slice, int across, int row) const {
        const float height = fmaf(row, heights.step, heights.first), below = floorf(height), up = height - below;
        const float* line = volume.data + slice * volume.sliceStride + across * volume.acrossStride;
        const auto term = [&](float z, float weight) {
            return weight > 0 && z >= 0 && z < volume.up ? weight * line[static_cast<int>(z) * volume.upStride] : 0;
        };
        return term(below, 1 - up) + term(below + 1, up);
    }
};

/// The transpose of that interpolation, on the stack.
struct StackAtSlices {
    static constexpr bool linesAreAdjacent = false;

    Block stack;
    const Crossings* crossings;
    RowHeights heights;
    float rowsPerSlice;
    HalfScale scale;

    __device__ float gain(int view) const { return scale.gain() * crossings[view].stepLength; }
    __device__ float value(int view, int column, int slice) const {
        const float centre = (slice - heights.first) * rowsPerSlice, reach = fabsf(rowsPerSlice);
        const int last = min(__float2int_ru(centre + reach), static_cast<int>(stack.shape.rows)) - 1;
        float sum = 0;
        for (int row = max(__float2int_rd(centre - reach) + 1, 0); row <= last; ++row)
            sum +=
                __saturatef(1 - fabsf(fmaf(row, heights.step, heights.first) - slice)) * stack.row(view, row)[column];
        return sum;
    }
};

/// The Outputs of a projection. A warp takes 8 columns in each of 8 like views or, where views are further apart, more
/// columns in fewer.
class Rays {
public:
    struct Arguments {
        const Crossings* views;
        int viewCount, viewsPerWarp;
        Block stack;
        HalfScale scale;
    };
    struct Line {};

    __device__ explicit Rays(const Arguments& arguments) : in_(arguments), runsPerView_(8 / in_.viewsPerWarp) {
#pragma unroll
        for (int output = 0; output < 8; ++output) {
            const Crossings& view = viewOf(output);
            start_[output] = fmaf(columnOf(output), view.perColumn, view.start), step_[output] = view.step;
        }
    }

    __device__ Line lookUp(int slice, banded::Reach& reach) const {
        reach = {INFINITY, -INFINITY};
#pragma unroll
        for (int output = 0; output < 8; ++output)
            for (const int lane : {0, 31}) {
                const float across = fmaf(slice, step_[output], __shfl_sync(allLanes, start_[output], lane));
                reach = {fminf(reach.low, across - 1), fmaxf(reach.high, across + 1)};
            }
        return {};
    }

    __device__ float distances(Line, int, int slice, int bin, float (&result)[8]) const {
#pragma unroll
        for (int output = 0; output < 8; ++output) result[output] = fmaf(slice, step_[output], start_[output]) - bin;
        return 1;
    }

    __device__ float* address(int output) const {
        const bool real = viewIndex(output) < in_.viewCount && columnOf(output) < in_.stack.shape.columns;
        return real ? in_.stack.row(viewOf(output).view, 0) + columnOf(output) : nullptr;
    }
    __device__ Index sliceStride() const { return in_.stack.shape.columns; }
    __device__ float gain(int output) const { return viewOf(output).stepLength / in_.scale.gain(); }

private:
    __device__ int viewIndex(int output) const { return blockIdx.x * in_.viewsPerWarp + output / runsPerView_; }
    __device__ const Crossings& viewOf(int output) const {
        return in_.views[min(viewIndex(output), in_.viewCount - 1)];
    }
    __device__ int columnOf(int output) const {
        return ((blockIdx.y * banded::warps + threadIdx.x / 32) * runsPerView_ + output % runsPerView_) * 8 +
               threadIdx.x % 32 / 4;
    }

    const Arguments& in_;
    int runsPerView_;
    float start_[8], step_[8];
};

/// The number that keeps a warp's rays closest together, for views in the order in which warps take them.
int viewsPerWarp(const std::vector<Crossings>& views, Index columns, int slices) {
    int best = 1;
    double least = INFINITY;
    for (const int count : {1, 2, 4, 8}) {
        double windows = 0;
        for (const Range group : Range{0, std::ssize(views)}.split(count))
            for (const float column : {0.25f * columns, 0.75f * columns})
                for (const float slice : {0.25f * slices, 0.75f * slices}) {
                    float low = INFINITY, high = -INFINITY;
                    for (Index k = group.begin; k < group.end; ++k) {
                        const float across = views[k].start + column * views[k].perColumn + slice * views[k].step;
                        low = std::min(low, across), high = std::max(high, across);
                    }
                    const float span = high - low + std::abs(views[group.begin].perColumn) * 64 / count + 3;
                    windows += count * std::ceil(span / banded::windowBins);
                }
        if (windows < least) least = windows, best = count;
    }
    return best;
}

}  // namespace

void projectOnTensorCores(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape;
    const auto largest = largestMagnitude(device, call.volume);
    const HalfScale scale{largest.get(), largestHalf};
    std::vector<Crossings> viewsAlong[2];
    for (int view = 0; view < stack.planes; ++view) {
        const Crossings crossings = crossingsOf(call.task, view);
        viewsAlong[crossings.axis].push_back(crossings);
    }
    for (const int axis : {0, 1}) {
        auto& views = viewsAlong[axis];
        if (views.empty()) continue;
        std::ranges::sort(views, {}, [](const Crossings& view) { return std::tuple{view.perColumn > 0, view.step}; });
        const auto table = device.upload<Crossings>(views);
        const SlicedVolume volume = SlicedVolume::of(call.volume, axis);
        const int perWarp = viewsPerWarp(views, stack.columns, volume.slices);
        const dim3 blocks =
            blocksOf(ceilDiv(std::ssize(views), perWarp), ceilDiv(stack.columns, banded::warps * 64 / perWarp));
        const Progress::Part part(progress, 0.5 * axis, 0.5 * (axis + 1));
        banded::run<Rays>(device, VolumeAtRows{volume, RowHeights::of(call.task), scale, axis == 0},
                          {table.get(), static_cast<int>(views.size()), perWarp, call.stack, scale},
                          {volume.slices, volume.across, stack.rows, blocks}, Write::add, progress);
    }
}

void backprojectOnTensorCores(Device& device, const ProjectorCall& call, Progress& progress) {
    const Shape stack = call.stack.shape, size = call.volume.shape;
    std::vector<Crossings> views;
    std::vector<banded::ColumnMap> maps;
    float longestStep = 0;
    for (int view = 0; view < stack.planes; ++view) {
        const Crossings& each = views.emplace_back(crossingsOf(call.task, view));
        const float perAcross = 1 / each.perColumn, perSlice = -each.step * perAcross;
        maps.push_back({each.axis == 0 ? perSlice : perAcross, each.axis == 0 ? perAcross : perSlice,
                        -each.start * perAcross, std::abs(each.perColumn)});
        longestStep = std::max(longestStep, each.stepLength);
    }
    const RowHeights heights = RowHeights::of(call.task);
    const auto largest = largestMagnitude(device, call.stack);
    const HalfScale scale{largest.get(), largestHalf / (longestStep * (1 + 1 / std::abs(heights.step)))};
    const auto viewTable = device.upload<Crossings>(views);
    const auto mapTable = device.upload<banded::ColumnMap>(maps);
    banded::run<banded::Voxels>(device, StackAtSlices{call.stack, viewTable.get(), heights, 1 / heights.step, scale},
                                {mapTable.get(), call.volume, scale},
                                {stack.planes, stack.columns, size.planes, banded::Voxels::blocksFor(size)}, Write::add,
                                progress);
}

}  // namespace tomodesk::cuda
