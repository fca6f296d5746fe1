// The projector for free geometry at `fast`, through bricks of 32 slices in shared memory: how the work is cut up.
#include <algorithm>

#include "kernels/cuda/projector/brick_walk.cuh"

namespace tomodesk::cuda {
namespace {

using namespace brick;

/// The runs of views that may advance along an axis. Runs that nearly meet are joined.
std::vector<Range> viewsAlong(const ProjectorTask& task, int axis) {
    std::vector<Range> runs;
    for (Index view = 0; view < std::ssize(task.views); ++view) {
        if (!mayAdvanceAlong({task.layout, task.views.subspan(view, 1)}, axis)) continue;
        if (runs.empty() || view > runs.back().end + views) runs.push_back({view, view});
        runs.back().end = view + 1;
    }
    return runs;
}

bool isLevel(const RayView& view) {
    const DetectorField& field = view.direction;
    return field.middle.z == 0 && field.perColumn.z == 0 && field.perRow.z == 0 && field.bend.z == 0;
}

/// Of the bricks and their blocks.
struct Sizes {
    unsigned threads;
    int width, height, marginUp;
    bool raysAreLevel;
};

Sizes chooseSizes(const ProjectorTask& task, const cudaDeviceProp& card) {
    constexpr int mostLowSlices = 7, goodWidth = 32;
    const bool level = std::ranges::all_of(task.views, isLevel);
    if (level && task.layout.volume.planes <= mostLowSlices) return {mostThreads / 4, mostWidth, lowHeight, 0, true};
    // Near a source, the rays of one core differ so much that they need a wider margin.
    constexpr float near = 250;  // voxels
    const auto isNear = [](const RayView& view) {
        return std::abs(view.sourceAt) * length(view.direction.middle) < near;
    };
    const int marginUp = std::ranges::any_of(task.views, isNear) ? marginAcross : 2;
    const auto widthIn = [](std::size_t bytes) {
        return std::min(static_cast<int>((bytes - sizeof(Shared)) / (tallHeight * cellBytes)), mostWidth);
    };
    // Where two good bricks fit a multiprocessor, one block fills the gaps that the other leaves.
    const int ofHalf = widthIn(card.sharedMemPerMultiprocessor / 2 - card.reservedSharedMemPerBlock);
    if (ofHalf >= goodWidth) return {mostThreads / 2, ofHalf, tallHeight, marginUp, level};
    return {mostThreads, widthIn(card.sharedMemPerBlockOptin), tallHeight, marginUp, level};
}

template <Direction Way>
class Launcher {
public:
    Launcher(Device& device, const ProjectorCall& call, std::span<const PointProjection> pointProjections,
             Progress& progress)
        : device_(device),
          call_(call),
          progress_(progress),
          rays_(device.upload(call.task.views)),
          pointProjections_(device.upload(pointProjections)),
          sizes_(chooseSizes(call.task, device.properties())) {}

    /// Where a whole layer is too large for the scratch, it is cut into bands.
    void along(int axis) {
        const std::vector<Range> runs = viewsAlong(call_.task, axis);
        if (runs.empty()) return;
        const SlicedVolume volume = SlicedVolume::of(call_.volume, axis);
        const Index scratch = device_.scratchFor(call_.volume.shape.bytes());
        const Index mostUp =
            std::max<Index>(scratch / Shape{volume.across, std::min(volume.slices, slices), 1}.bytes(), 1);
        for (const Range band : Range{0, volume.up}.split(ceilDiv(volume.up, ceilDiv(volume.up, mostUp)))) {
            Block voxels = call_.volume;
            voxels.data += band.begin * volume.upStride;
            (axis == 2 ? voxels.shape.rows : voxels.shape.planes) = band.size();
            const AxisPasses passes(device_, {call_.task, voxels, call_.stack}, rays_.get(), axis, scratch,
                                    AxisPasses::Order::slicesFirst);
            Arguments in = argumentsFor(passes, axis, band);
            for (const Range part : passes.parts()) {
                in.pass = passes.passOver(part);
                Way == Direction::project ? passes.read(part) : passes.clear();
                for (const Range run : runs)
                    launchOver(in, run,
                               (axis + (band.begin + 1.0 * band.size() * part.begin / volume.slices) / volume.up) / 3);
                if (Way == Direction::spread) passes.addBack(part);
            }
        }
    }

private:
    /// All but the pass and the views.
    Arguments argumentsFor(const AxisPasses& passes, int axis, Range band) const {
        const Shape size = passes.copyShape();
        const Vec3f squared = scaled(call_.task.layout.voxel, call_.task.layout.voxel);
        Arguments in{};
        in.pointProjections = pointProjections_.get();
        in.copy = passes.copy();
        in.pitch = static_cast<int>(size.planes);
        in.firstUp = static_cast<int>(band.begin);
        in.width = sizes_.width;
        in.marginUp = sizes_.marginUp;
        // A brick leans in whole cells, which takes half of one from each margin.
        in.leeway = {(marginAcross - 0.52f) / halfDepth, std::max(sizes_.marginUp - 0.52f, 0.f) / halfDepth};
        in.across = Cores::over({0, size.columns}, sizes_.width - 1 - 2 * marginAcross, true);
        in.up = Cores::over(band, sizes_.height - 1 - std::max(2 * sizes_.marginUp, 1), !sizes_.raysAreLevel);
        // A coarse grid has few cores, with many rays in each.
        const Index raysInCore = views * call_.stack.shape.planeSize() / (Index{in.across.count} * in.up.count);
        in.shares =
            static_cast<int>(std::clamp<Index>(std::min(raysInCore / (2 * mostRays), mostBlocks / in.up.count), 1, 64));
        in.middle = {0.5f * (size.columns - 1), 0.5f * (band.begin + band.end - 1)};
        in.halfSize = {0.5f * (size.columns + 1), 0.5f * (band.size() + 1)};
        in.voxelSquared = {squared[axis], squared[axis == 0 ? 1 : 0], squared[axis == 2 ? 1 : 2]};
        return in;
    }

    void launchOver(Arguments in, Range run, double fractionDone) {
        constexpr int instructionsPerUpdate = 30;
        const Index layers = ceilDiv(in.pass.slices, slices);
        const Index updatesEach =
            std::max(call_.stack.shape.planeSize(), Index{in.pass.across} * in.pass.up) * layers * slices;
        const Index viewsEach = roundUp(device_.updatesPerLaunch(instructionsPerUpdate) / updatesEach + 1, views);
        const Index sharedBytes = Index{sizeof(Shared)} + sizes_.width * sizes_.height * cellBytes;
        for (const Range some : run.split(viewsEach)) {
            in.firstView = static_cast<int>(some.begin);
            in.endView = static_cast<int>(some.end);
            in.viewGroups = static_cast<int>(ceilDiv(some.size(), views));
            const dim3 blocks = blocksOf(in.viewGroups * in.across.count, in.up.count * in.shares, layers);
            launch(device_, sizes_.height == lowHeight ? walkBricks<Way, lowHeight> : walkBricks<Way, tallHeight>,
                   {blocks, sizes_.threads, sharedBytes}, in);
            device_.pace(progress_, fractionDone);
        }
    }

    Device& device_;
    const ProjectorCall& call_;
    Progress& progress_;
    Buffer<RayView> rays_;
    Buffer<PointProjection> pointProjections_;
    Sizes sizes_;
};

template <Direction Way>
bool walkAllBricks(Device& device, const ProjectorCall& call, Progress& progress) {
    const ProjectorLayout& layout = call.task.layout;
    if (call.task.precision == Precision::exact || layout.detectorSampling > 1 || layout.voxelSampling > 1 ||
        layout.stack.planeSize() > INT32_MAX / (views + 1))
        return false;
    std::vector<PointProjection> pointProjections;
    for (const RayView& view : call.task.views) {
        const auto pointProjection = PointProjection::of(view, layout.stack);
        if (!pointProjection) return false;
        pointProjections.push_back(*pointProjection);
    }
    Launcher<Way> launcher(device, call, pointProjections, progress);
    for (const int axis : {0, 1, 2}) launcher.along(axis);
    return true;
}

}  // namespace

bool projectThroughBricks(Device& device, const ProjectorCall& call, Progress& progress) {
    return walkAllBricks<Direction::project>(device, call, progress);
}

bool backprojectThroughBricks(Device& device, const ProjectorCall& call, Progress& progress) {
    return walkAllBricks<Direction::spread>(device, call, progress);
}

}  // namespace tomodesk::cuda
