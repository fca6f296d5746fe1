// The parallel-beam projector and its transpose, as banded products.
#include <tuple>

#include "kernels/base/progress.hpp"
#include "kernels/cuda/banded_voxels.cuh"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/projector/sheet.cuh"

namespace tomodesk::cuda {
namespace {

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

/// Of some columns of `count` views.
__host__ __device__ banded::Reach reachOf(const Crossings* views, int count, float firstColumn, int columns,
                                          float slice) {
    banded::Reach reach{INFINITY, -INFINITY};
    for (int k = 0; k < count; ++k) {
        const float first = fmaf(slice, views[k].step, fmaf(firstColumn, views[k].perColumn, views[k].start));
        const float last = fmaf(columns - 1, views[k].perColumn, first);
        reach = {fminf(reach.low, fminf(first, last) - 1), fmaxf(reach.high, fmaxf(first, last) + 1)};
    }
    return reach;
}

/// How many neighbouring views a patch and a block take. The fewer, the more columns of each. A run is 8 columns
/// of a view. Views and columns are counted from the block's first.
struct Grouping {
    int patchViews, blockViews;

    __host__ __device__ int blockColumns() const { return banded::patches * banded::patchOutputs / blockViews; }
    __host__ __device__ int patchColumns() const { return banded::patchOutputs / patchViews; }
    __device__ int patchView() const { return banded::ownPatch() * patchViews % blockViews; }
    __device__ int patchColumn() const { return banded::ownPatch() * patchViews / blockViews * patchColumns(); }
    __device__ int view(int output) const { return patchView() + banded::ownRun(output) % patchViews; }
    __device__ int column(int output) const {
        return patchColumn() + banded::ownRun(output) / patchViews * 8 + banded::placeInRun();
    }
};

/// The Outputs of a projection.
class Rays {
public:
    using Positions = float;
    static constexpr bool inSegments = false;

    struct Arguments {
        const Crossings* views;
        int viewCount;
        Grouping grouping;
        Block stack;
        HalfScale scale;
    };

    __device__ explicit Rays(const Arguments& arguments) : in_(arguments) {
#pragma unroll
        for (int output = 0; output < 2; ++output) {
            const Crossings& view = viewOf(output);
            start_[output] = fmaf(columnOf(output), view.perColumn, view.start);
            step_[output] = view.step;
        }
    }

    __device__ static bool skipped() { return false; }
    __device__ static int dataGroup() { return blockIdx.z; }

    __device__ banded::Reach blockReach(int slice) const {
        return reachAt(slice, firstView(), in_.grouping.blockViews, firstColumn(), in_.grouping.blockColumns());
    }

    __device__ float lookUp(int slice, banded::Reach& reach) const {
        const Grouping& grouping = in_.grouping;
        reach = reachAt(slice, firstView() + grouping.patchView(), grouping.patchViews,
                        firstColumn() + grouping.patchColumn(), grouping.patchColumns());
        return static_cast<float>(slice);
    }

    __device__ banded::Weights weights(float slice, int bin) const {
        const half2 one = __float2half2_rn(1);
        return banded::tents({fmaf(slice, step_[0], start_[0]) - bin, fmaf(slice, step_[1], start_[1]) - bin}, {-1, -1},
                             one, one);
    }

    __device__ float* address(int output) const {
        const bool real = viewIndex(output) < in_.viewCount && columnOf(output) < in_.stack.shape.columns;
        return real ? in_.stack.row(viewOf(output).view, 0) + columnOf(output) : nullptr;
    }
    __device__ Index sliceStride() const { return in_.stack.shape.columns; }
    __device__ float gain(int output) const { return viewOf(output).stepLength / in_.scale.gain(); }

private:
    __device__ banded::Reach reachAt(int slice, int firstView, int views, int firstColumn, int columns) const {
        return reachOf(in_.views + firstView, min(views, in_.viewCount - firstView), firstColumn, columns, slice);
    }

    __device__ int firstView() const { return blockIdx.x * in_.grouping.blockViews; }
    __device__ int firstColumn() const { return blockIdx.y * in_.grouping.blockColumns(); }
    __device__ int viewIndex(int output) const { return firstView() + in_.grouping.view(output); }
    __device__ const Crossings& viewOf(int output) const {
        return in_.views[min(viewIndex(output), in_.viewCount - 1)];
    }
    __device__ int columnOf(int output) const { return firstColumn() + in_.grouping.column(output); }

    const Arguments& in_;
    float start_[2], step_[2];
};

/// How many bins `rays` rays of `count` neighbouring views reach, at sample places in each such group.
std::vector<float> sampleReaches(const std::vector<Crossings>& views, int count, int rays, Index columns, int slices) {
    std::vector<float> widths;
    for (const Range group : Range{0, std::ssize(views)}.split(count))
        for (const float column : {0.05f * columns, 0.5f * columns, 0.95f * columns})
            for (const float slice : {0.f, 0.5f * slices, 1.f * slices}) {
                const auto reach =
                    reachOf(&views[group.begin], static_cast<int>(group.size()), column, rays / count, slice);
                widths.push_back(reach.high - reach.low);
            }
    return widths;
}

/// The number of views that keeps `rays` rays closest together, for views in the order in which they are taken.
int closestViews(const std::vector<Crossings>& views, int least, int most, int rays, Index columns, int slices) {
    int best = least;
    double fewest = INFINITY;
    for (int count = least; count <= most; count *= 2) {
        double windows = 0;
        for (const float width : sampleReaches(views, count, rays, columns, slices))
            windows += count * std::ceil(width / banded::windowBins);
        if (windows < fewest) {
            fewest = windows;
            best = count;
        }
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
        constexpr int blockRays = banded::patches * banded::patchOutputs;
        Grouping grouping{};
        grouping.patchViews = closestViews(views, 1, 8, banded::patchOutputs, stack.columns, volume.slices);
        grouping.blockViews = closestViews(views, grouping.patchViews, banded::patches * grouping.patchViews, blockRays,
                                           stack.columns, volume.slices);
        const dim3 blocks =
            blocksOf(ceilDiv(std::ssize(views), grouping.blockViews), ceilDiv(stack.columns, grouping.blockColumns()));
        const Progress::Part part(progress, 0.5 * axis, 0.5 * (axis + 1));
        banded::run<Rays>(device, VolumeAtRows{volume, RowHeights::of(call.task), scale, axis == 0},
                          {table.get(), static_cast<int>(views.size()), grouping, call.stack, scale},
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
                                {mapTable.get(), call.volume, scale, {}},
                                banded::Voxels::sizesFor(stack.planes, stack.columns, size), Write::add, progress);
}

}  // namespace tomodesk::cuda
