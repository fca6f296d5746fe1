// The part of a volume that a block of brick_walk.cuh keeps in shared memory.
#pragma once

#include "kernels/cuda/projector/brick_rays.cuh"

namespace tomodesk::cuda::brick {

/// A brick is [across][up][slice]. It leans with its rays, and is larger than its core by a margin for their spread.
constexpr int marginAcross = 5, mostWidth = 80, cellBytes = 4 * slices;
constexpr int mostThreads = 1024;
/// Low bricks are for level rays in a few slices, and have no margin above and below.
constexpr int tallHeight = 24, lowHeight = 4;

/// Along one side of a slice.
struct Cores {
    int first, size, count;

    /// A ray that meets the voxels in a layer passes near them in the middle plane, and nearer if it doesn't drift.
    static Cores over(Range voxels, int size, bool raysDrift) {
        const Index count = ceilDiv(voxels.size() + 1 + (raysDrift ? slices : 0), size);
        return {static_cast<int>(voxels.begin - ceilDiv(count * size - voxels.size(), 2)), size,
                static_cast<int>(count)};
    }
};

struct Arguments {
    Pass pass;
    const PointProjection* pointProjections;
    float* copy;         ///< [up][across][slice]
    int pitch, firstUp;  ///< the pass has the part of each slice from there on
    int width, marginUp;
    float2 leeway;  ///< by how much a ray's slope may differ from the brick's
    Cores across, up;
    int firstView, endView, viewGroups;
    int shares;               ///< how many blocks take turns with the same rays
    float2 middle, halfSize;  ///< of a slice, out to where interpolation gives zero
    Vec3f voxelSquared;       ///< (ahead, across, up)
};

struct alignas(cellBytes) Shared {
    Plan plan;
    float2 ofWarps[mostThreads / 32];
};

template <int Height>
struct Brick {
    const Arguments& in;
    Core core;
    float2 slope;

    static __device__ Shared& shared() { return *reinterpret_cast<Shared*>(dynamicShared()); }
    static __device__ unsigned* cells() { return reinterpret_cast<unsigned*>(&shared() + 1); }

    /// Where the brick starts in one of its slices, counted from the core's lower corner.
    __device__ int2 shiftAt(int slice) const {
        return {__float2int_rn((slice - halfDepth) * slope.x) - marginAcross,
                __float2int_rn((slice - halfDepth) * slope.y) - in.marginUp};
    }
    __device__ int sliceCount() const { return min(in.pass.slices - static_cast<int>(blockIdx.z) * slices, slices); }
    __device__ float* voxel(int slice, int across, int up) const {
        return in.copy + ((up * in.pass.across + across) * in.pitch + blockIdx.z * slices + slice);
    }
    __device__ Pixel pixel(int view, int index) const {
        return pixelAt(shared().plan, view, index, in.pass.layout.stack.columns);
    }

    __device__ void clear() const {
        for (int k = threadIdx.x; k < in.width * Height * cellBytes / 16; k += blockDim.x)
            reinterpret_cast<uint4*>(cells())[k] = {};
    }

    /// Calls visit(cell, voxel) for all of the brick that is in the volume. A warp takes one place in all slices.
    template <class Visit>
    __device__ void forEachVoxel(Visit visit) const {
        const int slice = threadIdx.x % 32, left = core.low.x, bottom = core.low.y - in.firstUp;
        const int2 own = shiftAt(slice), first = shiftAt(0), last = shiftAt(slices - 1);
        const int fromX = max(min(first.x, last.x), -left), fromY = max(min(first.y, last.y), -bottom);
        const int endX = min(max(first.x, last.x) + in.width, in.pass.across - left),
                  endY = min(max(first.y, last.y) + Height, in.pass.up - bottom);
        const int warps = blockDim.x / 32;
        if (slice >= sliceCount()) return;
        for (int x = fromX + threadIdx.x / 32; x < endX; x += warps) {
            if (static_cast<unsigned>(x - own.x) >= in.width) continue;
            unsigned* line = cells() + ((x - own.x) * Height - own.y) * slices + slice;
#pragma unroll 8
            for (int y = fromY; y < endY; ++y)
                if (static_cast<unsigned>(y - own.y) < Height)
                    visit(line[y * slices], voxel(slice, left + x, bottom + y));
        }
    }

    __device__ bool meetsVolume(const Crossing& ray) const {
        return (fabsf(ray.place.x - in.middle.x) < fmaf(halfDepth, fabsf(ray.slope.x), in.halfSize.x)) &
               (fabsf(ray.place.y - in.middle.y) < fmaf(halfDepth, fabsf(ray.slope.y), in.halfSize.y));
    }
    __device__ bool holds(const Crossing& ray) const {
        return (fabsf(ray.slope.x - slope.x) <= in.leeway.x) & (fabsf(ray.slope.y - slope.y) <= in.leeway.y) &
               (ray.lead > halfDepth);
    }
    __device__ float stepLength(float2 step) const {
        const Vec3f sides = in.voxelSquared;
        const float squared = fmaf(step.x * step.x, sides.y, fmaf(step.y * step.y, sides.z, sides.x));
        return squared * rsqrtf(squared);
    }
};

}  // namespace tomodesk::cuda::brick
