// Follows rays through a brick. Each slice has a bank of shared memory to itself and the lanes of a warp are always in
// different slices, so no load or atomic addition conflicts, however the rays run.
#pragma once

#include "kernels/cuda/projector/brick.cuh"

namespace tomodesk::cuda::brick {

enum class Direction { project, spread };

constexpr int raysEach = 2;
/// With more rays than this in a brick at once, the whole numbers that they add would be too coarse.
constexpr int mostRays = 1 << 16;

struct Track {
    float2 start, slope;  ///< the start is in the middle plane
    float* pixel;         ///< null for a lane with no ray
    float stepLength;
};

/// A ray that leaves the brick, or starts in it, goes to the card's memory.
template <Direction Way, int Height>
__device__ __noinline__ void followStray(const Brick<Height> brick, int view, int index) {
    const Pixel pixel = brick.pixel(view, index);
    const Crossing ray = crossingOf(brick.shared().plan, brick.core, pixel);
    float sum = 0;
    for (int slice = 0; slice < brick.sliceCount(); ++slice) {
        const float ahead = slice - halfDepth;
        if (ray.lead + ray.sign * ahead < -sourceMargin) continue;
        const float2 at{fmaf(ahead, ray.slope.x, ray.place.x), fmaf(ahead, ray.slope.y, ray.place.y)};
        for (int corner = 0; corner < 4; ++corner) {
            const int across = __float2int_rd(at.x) + corner % 2, row = __float2int_rd(at.y) + corner / 2,
                      up = row - brick.in.firstUp;
            const float weight = brick.stepLength(ray.slope) * (1 - fabsf(at.x - across)) * (1 - fabsf(at.y - row));
            if (across < 0 || across >= brick.in.pass.across || up < 0 || up >= brick.in.pass.up) continue;
            if constexpr (Way == Direction::project)
                sum = fmaf(weight, *brick.voxel(slice, across, up), sum);
            else
                atomicAdd(brick.voxel(slice, across, up), weight * *pixel.value);
        }
    }
    if (sum != 0) atomicAdd(pixel.value, sum);
}

struct Rounding {
    float gain;    ///< turns the values into whole numbers whose sums can't overflow; zero if one isn't finite
    int leastSum;  ///< zero if no value is negative: a ray's share of a cell can come out as -1
};

/// For the values of some listed pixels.
template <int Height>
__device__ Rounding roundingFor(const Brick<Height>& brick, int view, int begin, int end) {
    Shared& shared = brick.shared();
    float sum = 0, largest = 0, least = 0;
    constexpr int together = 8;
    for (int first = begin + threadIdx.x; first < end; first += together * blockDim.x) {
        float values[together];
#pragma unroll
        for (int k = 0; k < together; ++k) {
            const int index = first + k * blockDim.x;
            const Pixel pixel = brick.pixel(view, min(index, end - 1));
            view = pixel.view;
            values[k] = index < end ? __ldg(pixel.value) : 0;
        }
        for (const float value : values) {
            sum += fabsf(value);
            largest = fmaxf(largest, fabsf(value));
            least = fminf(least, value);
        }
    }
    const auto overWarp = [&] {
        for (int lanes = 16; lanes > 0; lanes /= 2) {
            sum += __shfl_xor_sync(allLanes, sum, lanes);
            largest = fmaxf(largest, __shfl_xor_sync(allLanes, largest, lanes));
        }
    };
    overWarp();
    if (threadIdx.x % 32 == 0) shared.ofWarps[threadIdx.x / 32] = {sum, largest};
    const bool anyNegative = __syncthreads_or(least < 0);
    const float2 own = threadIdx.x % 32 < blockDim.x / 32 ? shared.ofWarps[threadIdx.x % 32] : float2{};
    sum = own.x;
    largest = own.y;
    overWarp();
    const float longest =
        brick.stepLength({fabsf(brick.slope.x) + brick.in.leeway.x, fabsf(brick.slope.y) + brick.in.leeway.y});
    const float bound = longest * fmaxf(sum, 512 * largest);
    return {isfinite(sum + bound) ? 0x1.fp30f / fmaxf(bound, 1e-28f) : 0, anyNegative ? INT32_MIN : 0};
}

/// Takes each lane's rays through the brick.
template <Direction Way, int Height>
__device__ void walk(const Brick<Height>& brick, const Track (&tracks)[raysEach], float gain) {
    // A place from 128 to 256 has its whole part in the third byte of a float, and its fraction below that.
    constexpr float lowest = 128, corner = lowest + 32;
    constexpr float middle = signedWholeNumbers;
    float2 starts[raysEach], slopes[raysEach];
    float values[raysEach];
#pragma unroll
    for (int k = 0; k < raysEach; ++k) {
        const float2 low = brick.core.low, start = tracks[k].start;
        slopes[k] = tracks[k].slope;
        starts[k] = {fmaf(-slices - halfDepth, slopes[k].x, start.x - low.x) + corner,
                     fmaf(-slices - halfDepth, slopes[k].y, start.y - low.y) + corner};
        values[k] =
            Way == Direction::spread && tracks[k].pixel ? tracks[k].stepLength * __ldg(tracks[k].pixel) * gain : 0;
    }
    const int lane = threadIdx.x % 32;
    const int2 shift = brick.shiftAt(lane);
    const unsigned ownBase = sharedAddress(brick.cells() + lane) - ((shift.x + 32) * Height + shift.y + 32) * cellBytes;
    // The slice is a float from 32 on, so that one instruction can change the bits of its number.
    const unsigned ownSlice = __float_as_uint(slices + lane);
#pragma unroll
    for (int turn = 0; turn < slices; ++turn) {
        const unsigned base = __shfl_xor_sync(allLanes, ownBase, turn);
        const float slice = __uint_as_float(ownSlice ^ turn << 18);
#pragma unroll
        for (int k = 0; k < raysEach; ++k) {
            const float x = fmaf(slice, slopes[k].x, starts[k].x),
                        y = Height == lowHeight ? starts[k].y : fmaf(slice, slopes[k].y, starts[k].y);
            const unsigned wholes = __byte_perm(__float_as_uint(x), __float_as_uint(y), 0x0062);
            const unsigned address = __dp2a_lo(unsigned{cellBytes << 16 | Height * cellBytes}, wholes, base);
            auto* cell = static_cast<unsigned*>(__cvta_shared_to_generic(address));
            const auto fraction = [](float place) {
                return place - __uint_as_float(__float_as_uint(place) & ~0xffffu);
            };
            const float right = fraction(x);
            constexpr int above = slices, beside = Height * slices;
            if constexpr (Way == Direction::project) {
                const auto level = [&](int at) {
                    const float left = __uint_as_float(cell[at]);
                    return fmaf(right, __uint_as_float(cell[at + beside]) - left, left);
                };
                const float lower = level(0);
                values[k] = fmaf(fraction(y), level(above) - lower, values[k] + lower);
            } else {
                const float raised = __uint_as_float(__float_as_uint(y) & ~0xff0000u);
                const float upper = fmaf(values[k], raised, -lowest * values[k]);
                const unsigned all = __float_as_uint(values[k] + middle), top = __float_as_uint(upper + middle),
                               side = __float_as_uint(fmaf(values[k], right, middle)),
                               far = __float_as_uint(fmaf(upper, right, middle));
                atomicAdd(cell, all - top - (side - far));
                atomicAdd(cell + above, top - far);
                atomicAdd(cell + beside, side - far);
                atomicAdd(cell + beside + above, far - __float_as_uint(middle));
            }
        }
    }
    if constexpr (Way == Direction::project)
#pragma unroll
        for (int k = 0; k < raysEach; ++k)
            if (tracks[k].pixel) atomicAdd(tracks[k].pixel, tracks[k].stepLength * values[k]);
}

/// For the listed pixels from `begin` to `end`. With no gain, all their rays are strays.
template <Direction Way, int Height>
__device__ void followRays(const Brick<Height>& brick, int view, int begin, int end, float gain) {
    for (int first = begin + threadIdx.x / 32 * 32 * raysEach; first < end; first += blockDim.x * raysEach) {
        Track tracks[raysEach];
        bool any = false;
        unsigned strays = 0;
        const int firstView = view;
#pragma unroll
        for (int k = 0; k < raysEach; ++k) {
            const int index = first + 32 * k + threadIdx.x % 32;
            const Pixel pixel = brick.pixel(view, min(index, end - 1));
            const Crossing ray = crossingOf(brick.shared().plan, brick.core, pixel);
            const bool counts = (index < end) & ray.belongs & brick.meetsVolume(ray),
                       inBrick = counts & brick.holds(ray) & (gain != 0);
            tracks[k] = inBrick ? Track{ray.place, ray.slope, pixel.value, brick.stepLength(ray.slope)}
                                : Track{brick.core.low, brick.slope, nullptr, 0};
            strays |= (counts & !inBrick) << k;
            any |= inBrick;
            view = pixel.view;
        }
        for (int index = first + threadIdx.x % 32; strays != 0; strays /= 2, index += 32)
            if (strays % 2) followStray<Way>(brick, firstView, index);
        if (__ballot_sync(allLanes, any) != 0) walk<Way>(brick, tracks, gain);
    }
}

/// A block takes one core of one layer in 32 views.
template <Direction Way, int Height>
__global__ __launch_bounds__(mostThreads) void walkBricks(__grid_constant__ const Arguments in) {
    const int firstView = in.firstView + blockIdx.x % in.viewGroups * views;
    const int coreAcross = blockIdx.x / in.viewGroups, coreUp = blockIdx.y / in.shares;
    const float left = in.across.first + coreAcross * in.across.size, bottom = in.up.first + coreUp * in.up.size;
    Brick<Height> brick{in,
                        {in.pass.axis,
                         in.pass.firstSlice + blockIdx.z * slices + halfDepth,
                         {left, bottom},
                         {left + in.across.size, bottom + in.up.size}},
                        {}};
    Plan& plan = brick.shared().plan;
    if (threadIdx.x < views) makePlan(plan, brick.core, in.pass, in.pointProjections, firstView, in.endView);
    __syncthreads();
    for (int view = 0, turn = blockIdx.y; plan.firstPixel[view] < plan.firstPixel[views];) {
        const Bundle bundle = bundleFrom(plan, view, in.leeway);
        const int end = plan.firstPixel[bundle.endView];
        brick.slope = bundle.slope;
        for (int begin = plan.firstPixel[view]; begin < end; begin += mostRays) {
            if (turn++ % in.shares != 0) continue;
            brick.clear();
            if constexpr (Way == Direction::project) {
                __syncthreads();
                brick.forEachVoxel(
                    [](unsigned& cell, const float* voxel) { copyWordAsync(sharedAddress(&cell), voxel); });
                waitForCopies();
                __syncthreads();
                followRays<Way>(brick, view, begin, min(begin + mostRays, end), 1);
            } else {
                const Rounding rounding = roundingFor(brick, view, begin, min(begin + mostRays, end));
                followRays<Way>(brick, view, begin, min(begin + mostRays, end), rounding.gain);
                __syncthreads();
                brick.forEachVoxel([&, perGain = 1 / rounding.gain](int cell, float* voxel) {
                    const int sum = max(cell, rounding.leastSum);
                    if (sum != 0) atomicAdd(voxel, perGain * sum);
                });
            }
            __syncthreads();
        }
        view = bundle.endView;
    }
}

}  // namespace tomodesk::cuda::brick
