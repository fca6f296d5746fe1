// The projector for any geometry: a thread follows a pixel's rays through the slices that are normal to one axis. One
// walk serves the projection, which reads a texture, and its transpose, which adds atomically; so the two are matched.
#include "kernels/cuda/axis_passes.cuh"
#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int linesPerBlock = 8;

struct Pixel {
    int view, row, column;
    bool real;
};

__device__ Pixel pixelOf(const Pass& pass) {
    const Shape stack = pass.layout.stack;
    const Index line = Index{blockIdx.x} * linesPerBlock + threadIdx.y,
                at = pass.firstLine + lesser(line, pass.lines - 1);
    const int column = blockIdx.y * 32 + threadIdx.x;
    return {static_cast<int>(at / stack.rows), static_cast<int>(at % stack.rows), column,
            line < pass.lines && column < stack.columns};
}

/// A position between voxels `lower` and lower + 1, with the latter's share.
struct Between {
    float lower, share;
};

/// Supersampled voxels with one parent have one value, so a position matters only between those of two parents.
__device__ Between between(float position, int sampling) {
    const float lower = floorf(position);
    if (sampling == 1) return {lower, position - lower};
    const float parent = floorf((lower + 0.5f) / sampling);
    return {parent, lower + 1 == (parent + 1) * sampling ? position - lower : 0};
}

/// One of a pixel's rays, on the supersampled grid.
struct SampledPath {
    Path path;
    SliceSpan span;
    float gain;

    __device__ SampledPath(const ProjectorLayout& layout, const RayView& view, Pixel pixel, int sample) {
        const int fine = layout.voxelSampling;
        const Ray ray = sampleRay(layout, view, pixel.column, pixel.row, sample);
        path = pathOf(ray, layout.voxel / static_cast<float>(fine));
        span = slicesCrossed(
            ray, path,
            Vector3<Index>{layout.volume.columns, layout.volume.rows, layout.volume.planes}.as<int>() * fine);
        gain = path.stepLength / static_cast<float>(layout.detectorSampling * layout.detectorSampling);
    }

    __device__ Between across(int slice, int fine) const { return at(path.axis == 0 ? 1 : 0, slice, fine); }
    __device__ Between up(int slice, int fine) const { return at(path.axis == 2 ? 1 : 2, slice, fine); }
    __device__ Between at(int axis, int slice, int fine) const {
        return between(fmaf(slice, path.step[axis], path.start[axis]), fine);
    }
};

/// Calls visit(slice of the pass, across, up, gain) wherever the pixel's rays cross the pass's slices.
template <bool FineVoxels, class Visit>
__device__ void walk(const Pass& pass, Pixel pixel, Visit visit) {
    const int fine = FineVoxels ? pass.layout.voxelSampling : 1;
    for (int sample = 0; sample < pass.layout.detectorSampling * pass.layout.detectorSampling; ++sample) {
        const SampledPath ray(pass.layout, pass.views[pixel.view], pixel, sample);
        const int first = max(ray.span.first, pass.firstSlice * fine),
                  last = min(ray.span.last, (pass.firstSlice + pass.slices) * fine - 1);
        const bool crosses = pixel.real && ray.path.axis == pass.axis && first <= last;
        // The lanes start together, so that a warp stays in one slice.
        int start = crosses ? first : INT32_MAX;
        for (int lanes = 16; lanes > 0; lanes /= 2) start = min(start, __shfl_xor_sync(allLanes, start, lanes));
        if (!crosses) continue;
#pragma unroll 4
        for (int slice = start; slice <= last; ++slice)
            visit(slice / fine - pass.firstSlice, ray.across(slice, fine), ray.up(slice, fine),
                  slice >= first ? ray.gain : 0);
    }
}

template <bool FineVoxels>
__global__ __launch_bounds__(32 * linesPerBlock) void projectPixels(Pass pass, cudaTextureObject_t texture) {
    const Pixel pixel = pixelOf(pass);
    float sum = 0;
    walk<FineVoxels>(pass, pixel, [&](int slice, Between across, Between up, float gain) {
        const float4 taps = gatherLayer(texture, across.lower, up.lower, slice);
        const float lower = fmaf(across.share, taps.z - taps.w, taps.w),
                    upper = fmaf(across.share, taps.y - taps.x, taps.x);
        sum = fmaf(gain, fmaf(up.share, upper - lower, lower), sum);
    });
    if (sum != 0) pass.stack.row(pixel.view, pixel.row)[pixel.column] += sum;
}

/// One element of the matrix: what all of a pixel's rays take from a voxel.
__device__ float weightOf(const Pass& pass, Pixel pixel, Vector3<int> voxel) {
    const auto shareOf = [](Between at, int index) {
        return at.lower == index ? 1 - at.share : at.lower + 1 == index ? at.share : 0;
    };
    const int fine = pass.layout.voxelSampling;
    float sum = 0;
    for (int sample = 0; sample < pass.layout.detectorSampling * pass.layout.detectorSampling; ++sample) {
        const SampledPath ray(pass.layout, pass.views[pixel.view], pixel, sample);
        const int axis = ray.path.axis, first = voxel[axis] * fine;
        for (int slice = max(first, ray.span.first); slice <= min(first + fine - 1, ray.span.last); ++slice)
            sum += ray.gain * shareOf(ray.across(slice, fine), voxel[axis == 0 ? 1 : 0]) *
                   shareOf(ray.up(slice, fine), voxel[axis == 2 ? 1 : 2]);
    }
    return sum;
}

/// Adds each weight times the pixel's value or, if `Squared`, times the whole element that the weight is a term of.
template <bool FineVoxels, bool Squared>
__global__ __launch_bounds__(32 * linesPerBlock) void spreadPixels(Pass pass, float* slices) {
    const Pixel pixel = pixelOf(pass);
    const float value = !Squared && pixel.real ? pass.stack.row(pixel.view, pixel.row)[pixel.column] : 0;
    const bool oneTerm = pass.layout.detectorSampling == 1 && !FineVoxels;
    walk<FineVoxels>(pass, pixel, [&](int slice, Between across, Between up, float gain) {
#pragma unroll
        for (int corner = 0; corner < 4; ++corner) {
            const int j = static_cast<int>(across.lower) + corner % 2, k = static_cast<int>(up.lower) + corner / 2;
            const float weight =
                gain * (corner % 2 ? across.share : 1 - across.share) * (corner / 2 ? up.share : 1 - up.share);
            if (weight == 0 || j < 0 || j >= pass.across || k < 0 || k >= pass.up) continue;
            float factor = Squared ? weight : value;
            if (Squared && !oneTerm) {
                const int i = pass.firstSlice + slice;
                factor = weightOf(pass, pixel,
                                  {pass.axis == 0 ? i : j,
                                   pass.axis == 0   ? j
                                   : pass.axis == 1 ? i
                                                    : k,
                                   pass.axis == 2 ? i : k});
            }
            atomicAdd(slices + (Index{slice} * pass.up + k) * pass.across + j, weight * factor);
        }
    });
}

template <class Slices>
void launchOver(Device& device, const AxisPasses& passes, Range part, void (*kernel)(Pass, Slices), Slices slices,
                Index instructions, Progress& progress) {
    Pass pass = passes.passOver(part);
    const ProjectorLayout& layout = pass.layout;
    const Index samples = layout.detectorSampling * layout.detectorSampling * layout.voxelSampling;
    const Index linesEach = device.updatesPerLaunch(1) / (instructions * samples * layout.stack.columns * part.size());
    for (const Range lines :
         Range{0, layout.stack.rows * layout.stack.planes}.split(roundUp(linesEach + 1, linesPerBlock))) {
        pass.firstLine = lines.begin;
        pass.lines = lines.size();
        const dim3 blocks = blocksOf(ceilDiv(lines.size(), linesPerBlock), ceilDiv(layout.stack.columns, 32));
        launch(device, kernel, {blocks, {32, linesPerBlock}}, pass, slices);
        passes.pace(part, progress);
    }
}

void spread(Device& device, const ProjectorCall& call, void (*kernel)(Pass, float*), Index instructions,
            Progress& progress) {
    const auto views = device.upload(call.task.views);
    for (const int axis : {0, 1, 2}) {
        if (!mayAdvanceAlong(call.task, axis)) continue;
        const AxisPasses passes(device, call, views.get(), axis, device.scratchFor(call.volume.shape.bytes()));
        for (const Range part : passes.parts()) {
            passes.clear();
            launchOver(device, passes, part, kernel, passes.copy(), instructions, progress);
            passes.addBack(part);
        }
    }
}

/// An atomic addition costs as much as dozens of instructions.
constexpr Index spreadInstructions = 150;

}  // namespace

void projectRays(Device& device, SliceTextures& textures, const ProjectorCall& call, Progress& progress) {
    constexpr Index instructions = 30, copies = 4;  // a texture for each axis, and the copy that fills it
    const auto views = device.upload(call.task.views);
    for (const int axis : {0, 1, 2}) {
        if (!mayAdvanceAlong(call.task, axis)) continue;
        AxisPasses passes(device, call, views.get(), axis, device.scratchFor(call.volume.shape.bytes()) / copies);
        auto& texture = textures[axis];
        if (!texture || texture->shape() != passes.copyShape()) texture.emplace(device, passes.copyShape());
        for (const Range part : passes.parts()) {
            passes.read(part);
            texture->fill(device, passes.copy(), part.size());
            launchOver(device, passes, part,
                       call.task.layout.voxelSampling > 1 ? projectPixels<true> : projectPixels<false>,
                       texture->handle(), instructions, progress);
        }
    }
}

void backprojectRays(Device& device, const ProjectorCall& call, Progress& progress) {
    const ProjectorLayout& layout = call.task.layout;
    spread(device, call, layout.voxelSampling > 1 ? spreadPixels<true, false> : spreadPixels<false, false>,
           spreadInstructions, progress);
}

void addSquaredWeights(Device& device, const ProjectorCall& call, Progress& progress) {
    const ProjectorLayout& layout = call.task.layout;
    const Index terms = layout.detectorSampling * layout.detectorSampling * layout.voxelSampling;
    spread(device, call, layout.voxelSampling > 1 ? spreadPixels<true, true> : spreadPixels<false, true>,
           spreadInstructions * (terms > 1 ? 5 * terms : 1), progress);
}

}  // namespace tomodesk::cuda
