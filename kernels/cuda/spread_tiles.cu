// The transpose of projector_rays.cu at `fast`. Atomic additions to the card's memory are slow, so a block first adds
// 2,048 neighbouring rays to a tile of each slice in shared memory. Only whole numbers can be added quickly there.
#include <algorithm>

#include "kernels/cuda/axis_passes.cuh"
#include "kernels/cuda/intrinsics.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int warps = 8, threads = 32 * warps, raysPerThread = 8, tileCells = 5888;
/// What a block's largest value becomes. The sum of all its rays is then still an int.
constexpr float largestTerm = 0x1p20f - 16;

struct Batch {
    Pass pass;
    float* slices;
    int firstView, viewsPerBlock;
};

/// A ray's way through the slices of a pass, which are counted from its first.
struct Track {
    float2 start, step;  ///< across and up
    float value;
    unsigned first, count;

    __device__ float2 at(float slice) const { return {fmaf(slice, step.x, start.x), fmaf(slice, step.y, start.y)}; }
};

__device__ __noinline__ Track trackOf(const Batch& in, int ray) {
    const Pass& pass = in.pass;
    const Shape stack = pass.layout.stack, volume = pass.layout.volume;
    const int view = in.firstView + blockIdx.x * in.viewsPerBlock + ray % in.viewsPerBlock;
    const int column = blockIdx.y * 32 + threadIdx.x % 32;
    const int row =
        (blockIdx.z * (raysPerThread / in.viewsPerBlock) + ray / in.viewsPerBlock) * warps + threadIdx.x / 32;
    if (view >= stack.planes || column >= stack.columns || row >= stack.rows) return {};
    const Ray line = rayThrough(pass.views[view], stack, column, row);
    const Path path = pathOf(line, pass.layout.voxel);
    const SliceSpan span =
        slicesCrossed(line, path, Vector3<Index>{volume.columns, volume.rows, volume.planes}.as<int>());
    const int first = max(span.first - pass.firstSlice, 0), end = min(span.last + 1 - pass.firstSlice, pass.slices);
    if (path.axis != pass.axis || first >= end) return {};
    const auto inSlice = [&](Vec3f a) { return float2{pass.axis == 0 ? a.y : a.x, pass.axis == 2 ? a.y : a.z}; };
    Track track{inSlice(path.start), inSlice(path.step), path.stepLength * pass.stack.row(view, row)[column],
                static_cast<unsigned>(first), static_cast<unsigned>(end - first)};
    track.start = track.at(pass.firstSlice);
    return track;
}

/// Over the block.
__device__ __noinline__ float largestOf(float value) {
    __shared__ float ofWarps[warps];
    for (int lanes = 16; lanes > 0; lanes /= 2) value = fmaxf(value, __shfl_xor_sync(allLanes, value, lanes));
    __syncthreads();
    if (threadIdx.x % 32 == 0) ofWarps[threadIdx.x / 32] = value;
    __syncthreads();
    for (const float each : ofWarps) value = fmaxf(value, each);
    return value;
}

/// Calls add(across, up, part, weight) for each of four cells, which gets the product of the last two.
template <class Add>
__device__ void spread(float value, float2 fraction, Add add) {
    const float upper = value * fraction.y, lower = value - upper, left = 1 - fraction.x;
    add(0, 0, lower, left), add(1, 0, lower, fraction.x), add(0, 1, upper, left), add(1, 1, upper, fraction.x);
}

__device__ void addToSlice(const Batch& in, int slice, int across, int up, float value) {
    if (value != 0 && across >= 0 && across < in.pass.across && up >= 0 && up < in.pass.up)
        atomicAdd(in.slices + (Index{slice} * in.pass.up + up) * in.pass.across + across, value);
}

__global__ __launch_bounds__(threads, 2) void spreadIntoTiles(__grid_constant__ const Batch in) {
    __shared__ int tiles[2][tileCells];
    Track tracks[raysPerThread];
#pragma unroll
    for (int ray = 0; ray < raysPerThread; ++ray) tracks[ray] = trackOf(in, ray);
    const auto largest = [&](auto measure) {
        float value = -INFINITY;
#pragma unroll
        for (int ray = 0; ray < raysPerThread; ++ray)
            if (tracks[ray].count > 0) value = fmaxf(value, measure(tracks[ray]));
        return largestOf(value);
    };
    // A value that is not a number must reach the volume, and only the direct way takes it there.
    const float magnitude =
        largest([](const Track& track) { return isfinite(track.value) ? fabsf(track.value) : INFINITY; });
    if (!(magnitude > 0)) return;
    const float first = -largest([](const Track& track) { return -1.f * track.first; });
    const float last = largest([](const Track& track) { return track.first + track.count - 1.f; });

    // No ray passes below the chord between the lowest positions at both ends, nor above that between the highest.
    float2 low[2], extent{};
#pragma unroll
    for (int end = 0; end < 2; ++end) {
        const float slice = end == 0 ? first : last;
        low[end] = {-largest([&](const Track& track) { return -track.at(slice).x; }),
                    -largest([&](const Track& track) { return -track.at(slice).y; })};
        extent.x = fmaxf(extent.x, largest([&](const Track& track) { return track.at(slice).x - low[end].x; }));
        extent.y = fmaxf(extent.y, largest([&](const Track& track) { return track.at(slice).y - low[end].y; }));
    }
    const unsigned width = isfinite(magnitude) ? static_cast<int>(fminf(extent.x, 250)) + 3 : 1;
    const unsigned height = min(static_cast<unsigned>(fminf(extent.y, tileCells)) + 3, tileCells / width);
    const float gain = isfinite(magnitude) ? largestTerm / fmaxf(magnitude, 1e-30f) : 1, perGain = 1 / gain;
    const float perSlice = 1 / fmaxf(last - first, 1), perWidth = 1.f / width;
#pragma unroll
    for (int ray = 0; ray < raysPerThread; ++ray) tracks[ray].value *= gain;
    for (int cell = threadIdx.x; cell < tileCells; cell += threads) tiles[0][cell] = tiles[1][cell] = 0;
    __syncthreads();

    for (int slice = first; slice <= last; ++slice) {
        const float share = (slice - first) * perSlice;
        const int left = __float2int_rd(fmaf(share, low[1].x - low[0].x, low[0].x)),
                  bottom = __float2int_rd(fmaf(share, low[1].y - low[0].y, low[0].y));
        int* tile = tiles[slice % 2];
#pragma unroll
        for (int ray = 0; ray < raysPerThread; ++ray) {
            const Track track = tracks[ray];
            if (static_cast<unsigned>(slice - track.first) >= track.count) continue;
            // Adding it leaves a whole number of either sign in the low bits.
            constexpr float middle = 1.5f * wholeNumbers;
            const float2 position = track.at(slice),
                         whole{__fadd_rd(position.x, middle), __fadd_rd(position.y, middle)};
            const float2 fraction{position.x - (whole.x - middle), position.y - (whole.y - middle)};
            const unsigned x = __float_as_int(whole.x) - (__float_as_int(middle) + left),
                           y = __float_as_int(whole.y) - (__float_as_int(middle) + bottom);
            if (x < width - 1 && y < height - 1)
                spread(track.value, fraction, [&](int across, int up, float part, float weight) {
                    atomicAdd(tile + (y + up) * width + x + across,
                              __float_as_int(fmaf(part, weight, middle)) - __float_as_int(middle));
                });
            else
                spread(track.value * perGain, fraction, [&](int across, int up, float part, float weight) {
                    addToSlice(in, slice, left + x + across, bottom + y + up, part * weight);
                });
        }
        // One tile is emptied while the other is filled.
        __syncthreads();
        for (unsigned cell = threadIdx.x; cell < width * height; cell += threads) {
            const int sum = tile[cell], y = static_cast<int>((cell + 0.5f) * perWidth);
            if (sum == 0) continue;
            tile[cell] = 0;
            addToSlice(in, slice, left + cell - y * width, bottom + y, sum * perGain);
        }
    }
}

/// Views share a block if they are so close that their rays stay within a few voxels of each other.
int viewsPerBlock(const ProjectorTask& task) {
    const Shape size = task.layout.volume;
    const float radius = 0.5f * std::max({size.columns, size.rows, size.planes});
    double apart = 0;
    for (std::size_t k = 1; k < task.views.size(); ++k) {
        const RayView &view = task.views[k], &before = task.views[k - 1];
        apart += length(view.origin.middle - before.origin.middle) +
                 radius * length(unit(view.direction.middle) - unit(before.direction.middle));
    }
    return task.views.size() >= 4 && apart < 6.0 * task.views.size() ? 4 : 1;
}

}  // namespace

void backprojectRaysInTiles(Device& device, const ProjectorCall& call, Progress& progress) {
    constexpr int instructionsPerUpdate = 60;
    const Shape stack = call.stack.shape;
    const int together = viewsPerBlock(call.task);
    spreadOverAxes(device, call, [&](AxisPasses& passes, Range part) {
        const Index viewsEach =
            roundUp(device.updatesPerLaunch(instructionsPerUpdate) / (stack.planeSize() * part.size()) + 1, together);
        for (const Range views : Range{0, stack.planes}.split(viewsEach)) {
            const dim3 blocks = blocksOf(ceilDiv(views.size(), together), ceilDiv(stack.columns, 32),
                                         ceilDiv(stack.rows, warps * raysPerThread / together));
            launch(device, spreadIntoTiles, {blocks, threads},
                   Batch{passes.passOver(part), passes.copy(), static_cast<int>(views.begin), together});
            passes.pace(part, progress);
        }
    });
}

}  // namespace tomodesk::cuda
