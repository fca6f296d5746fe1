// Back-projection in layers, for FDK and as the projector's transpose: rows to labels, the banded product of each
// group of views, and labels to voxels.
#include "kernels/cuda/layers/layers.hpp"
#include "kernels/cuda/layers/rows_to_labels.cuh"
#include "kernels/cuda/layers/volume_side.hpp"
#include "kernels/cuda/pointwise.hpp"

namespace tomodesk::cuda {
namespace layered {
namespace {

constexpr int patchSide = 8, blockSide = 16;

/// The Outputs of the product. A line is a view, and a segment is a group.
template <LayeredUse Use>
class Voxels {
public:
    /// From the warp's first voxel.
    struct Positions {
        SliceForm column, depth;
    };
    static constexpr bool inSegments = true;

    struct Arguments {
        Pass pass;
        /// For each view, the group that it ends, or -1.
        const int* ends;
        Cylinder field;
        uint4* sums;
        float gain;
    };

    /// The blocks of a layer that read the same columns are neighbours.
    __device__ explicit Voxels(const Arguments& arguments)
        : in_(arguments),
          p_(blockIdx.x / blocksDeep() * blockSide),
          q_(in_.pass.firstSlice() + (blockIdx.y * blocksDeep() + blockIdx.x % blocksDeep()) * blockSide) {}

    __device__ bool skipped() const {
        const auto p = static_cast<float>(p_), q = static_cast<float>(q_);
        const Vec3f first = in_.pass.axis == 0 ? Vec3f{q, p, 0} : Vec3f{p, q, 0};
        return q_ >= in_.pass.layers.along ||
               in_.field.misses(first, {blockSide, blockSide, static_cast<float>(in_.pass.layers.planes)});
    }
    __device__ int dataGroup() const { return blockIdx.y * in_.pass.chunks + blockIdx.z; }
    __device__ banded::Reach blockReach(int view) const { return reachOf(in_.pass.views[view], p_, q_, blockSide); }

    __device__ Positions lookUp(int index, banded::Reach& reach) const {
        const LayeredView view = in_.pass.views[index];
        reach = reachOf(view, patchP(), patchQ(), patchSide);
        const auto moved = [&](SliceForm form) {
            return SliceForm{form.perP, form.perQ, form(patchP(), patchQ() + banded::ownRun(0))};
        };
        return {moved(view.column), moved(view.depth)};
    }

    __device__ banded::Weights weights(const Positions& at, int firstBin) const {
        const auto bin = static_cast<float>(firstBin);
        const float column = fmaf(at.column.perP, banded::placeInRun(), at.column.offset);
        const float depth = fmaf(at.depth.perP, banded::placeInRun(), at.depth.offset);
        const float2 columns{column, column + at.column.perQ}, depths{depth, depth + at.depth.perQ};
        if constexpr (Use == LayeredUse::fdk) {
            const float2 scales{reciprocal(depths.x), reciprocal(depths.y)};
            const float2 near{fmaf(columns.x, scales.x, -bin), fmaf(columns.y, scales.y, -bin)};
            const half2 gains = __floats2half2_rn(scales.x * scales.x, scales.y * scales.y);
            const auto pair = [](half2 gain, float distance) {
                return bitsOf(positivePart(__habs2(__floats2half2_rn(distance, distance - 1)), -gain, gain));
            };
            const half2 first = __low2half2(gains), second = __high2half2(gains);
            return {pair(first, near.x), pair(second, near.y), pair(first, near.x - 8), pair(second, near.y - 8)};
        } else {
            const float2 near{fmaf(-bin, depths.x, columns.x), fmaf(-bin, depths.y, columns.y)};
            const float2 far{fmaf(-8, depths.x, near.x), fmaf(-8, depths.y, near.y)};
            const float perP = fmaf(-bin, at.depth.perP, at.column.perP),
                        perQ = fmaf(-bin, at.depth.perQ, at.column.perQ);
            const auto width = [&](float k) {
                return fmaxf(fabsf(fmaf(-k, at.depth.perP, perP)), fabsf(fmaf(-k, at.depth.perQ, perQ)));
            };
            const half2 first = __floats2half2_rn(fmaxf(fabsf(perP), fabsf(perQ)), width(1));
            const half2 later = __floats2half2_rn(width(8), width(9));
            return {banded::tents(first, near.x, near.x - depths.x), banded::tents(first, near.y, near.y - depths.y),
                    banded::tents(later, far.x, far.x - depths.x), banded::tents(later, far.y, far.y - depths.y)};
        }
    }

    __device__ static void beginSegment(int) {}
    __device__ int segmentEndingAt(int view) const { return in_.ends[view]; }
    __device__ uint4* address(int group, int output) const {
        const Pass& pass = in_.pass;
        const int p = patchP() + banded::placeInRun(), q = patchQ() + banded::ownRun(output);
        if (p >= pass.layers.across || q >= pass.layers.along) return nullptr;
        const int line = (group * pass.slices() + q - pass.firstSlice()) * pass.layers.across + p;
        return in_.sums + (line * pass.chunks + blockIdx.z) * (pass.chunkLabels / 8);
    }
    __device__ float gain() const { return in_.gain; }

private:
    __device__ int blocksDeep() const { return in_.pass.layers.thickness / blockSide; }
    __device__ int patchP() const { return p_ + banded::ownPatch() % 2 * patchSide; }
    __device__ int patchQ() const { return q_ + banded::ownPatch() / 2 * patchSide; }

    __device__ banded::Reach reachOf(const LayeredView& view, int p, int q, int side) const {
        const Layers& layers = in_.pass.layers;
        if (p >= layers.across || q >= layers.along) return {0, 0};
        const Extent columns =
            columnsUnder<Use>(view, p, min(p + side, layers.across) - 1, q, min(q + side, layers.along) - 1);
        return {columns.low, columns.high};
    }

    const Arguments& in_;
    int p_, q_;
};

/// The source's values are multiplied by `scale`, and a view adds at most `largestTerm` to a sum.
template <class SourceFor>
void backproject(Device& device, const LayeredTask& task, SourceFor sourceFor, HalfScale scale, float largestTerm,
                 const Cylinder& field, Block volume, Progress& progress) {
    using Source = decltype(sourceFor(0));
    using Outputs = Voxels<Source::use>;
    const Schedule schedule(device, task, 0);
    // Columns that miss a layer are never written. They have no weight, but must be finite.
    const auto labelled = device.zeros<uint4>(schedule.viewWords);
    const auto sums = device.allocate<uint4>(schedule.voxelWords);
    Index mostViews = 1;
    for (const ViewGroup& group : task.groups) mostViews = std::max<Index>(mostViews, group.endView - group.firstView);
    // A power of two, which doesn't change how the sums round.
    const float gain = std::exp2(std::floor(std::log2(60000 / (largestTerm * std::min(mostViews, banded::mostLines)))));
    scale.target *= gain;
    const auto endsOf = [&](const Crew& crew) {
        std::vector<int> ends(crew.views.size(), -1);
        for (int k = 0; k < std::ssize(crew.groups); ++k) ends[crew.groups[k].endView - 1 - crew.views.begin] = k;
        return device.upload<int>(ends);
    };
    schedule.run(device, task, progress, endsOf, [&](const Crew& crew, const Pass& pass, const Buffer<int>& ends) {
        const Range planes = crew.planesOf(task, pass);
        if (planes.empty()) return;
        const banded::Packed data{labelled.get(), pass.viewCount, pass.columns, pass.chunkLabels / 8};
        resampleRowsAtLabels(device, sourceFor(pass.axis), pass, task.mostRowsPerLabel, crew.chunkRows(task, pass),
                             data);
        const Index blocks = ceilDiv(pass.layers.across, blockSide) * (pass.layers.thickness / blockSide);
        banded::launchProduct<Outputs>(device, blocksOf(blocks, pass.layerCount, pass.chunks),
                                       {pass, ends.get(), field, sums.get(), gain}, data);
        addLabelsToVoxels(device, pass, task.use, sums.get(), scale, planes, volume);
    });
}

}  // namespace
}  // namespace layered

void backprojectFilteredInLayers(Device& device, const LayeredTask& task, const FilteredImages& images,
                                 const Cylinder& field, Block volume, Progress& progress) {
    layered::FilteredRows source{Texels::of(images, 0), {}};
    HalfScale scale = source.texels.scale;
    float largest = 2 * FilteredImages::largestValue;
    Buffer<double> measured;
    // The filter leaves floats if outliers would spoil its halves. Scaled by their true largest, they have far more
    // range.
    if (images.precision == Precision::exact) {
        const Shape shape{images.pitch, images.texelRows(), images.shape.planes};
        measured = largestMagnitude(device, {reinterpret_cast<float*>(images.texels.get()), shape, shape.planeSize()});
        scale = source.scale = {measured.get(), largest = largestHalf};
    }
    layered::backproject(
        device, task, [&](int) { return source; }, scale, largest / (task.leastDepth * task.leastDepth), field, volume,
        progress);
}

void backprojectInLayers(Device& device, const LayeredTask& task, Block stack, Block volume, Progress& progress) {
    const auto largest = largestMagnitude(device, stack);
    const float mostGain = length(task.voxel) / task.leastSheetSlope * (1 + task.mostRowsPerLabel);
    const HalfScale scale{largest.get(), largestHalf / mostGain};
    layered::backproject(
        device, task, [&](int axis) { return layered::WeightedRows{stack, task.voxelFor(axis), scale}; }, scale,
        largestHalf * (1 + 1 / task.leastDepth), {}, volume, progress);
}

}  // namespace tomodesk::cuda
