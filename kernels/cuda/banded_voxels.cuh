// The outputs of a back-projection as a banded product.
#pragma once

#include "kernels/cuda/banded_product.cuh"
#include "kernels/shared/cylinder.hpp"

namespace tomodesk::cuda::banded {

/// Voxel (x, y) falls on column perX * x + perY * y + offset of a view, with a tent that is 2 / sharpness wide.
struct alignas(16) ColumnMap {
    float perX, perY, offset, sharpness;

    /// Of the square of `side` voxels that starts at (x, y).
    __device__ Reach reach(int x, int y, int side) const {
        const float half = 0.5f * (side - 1), middle = fmaf(perX, x + half, fmaf(perY, y + half, offset));
        const float radius = half * (fabsf(perX) + fabsf(perY)) + 1 / sharpness;
        return {middle - radius, middle + radius};
    }
};

/// 8 x 8 voxels to a patch, and 16 x 16 to a block.
class Voxels {
public:
    using Positions = float4;
    static constexpr bool inSegments = false;

    struct Arguments {
        const ColumnMap* maps;
        Block volume;
        HalfScale scale;
        Cylinder field;
    };

    static Sizes sizesFor(Index views, Index bins, Shape volume) {
        return {views, bins, volume.planes, blocksOf(ceilDiv(volume.columns, side), ceilDiv(volume.rows, side))};
    }

    __device__ explicit Voxels(const Arguments& arguments)
        : in_(arguments), x_(blockIdx.x * side + ownPatch() % 2 * 8), y_(blockIdx.y * side + ownPatch() / 2 * 8) {}

    __device__ bool skipped() const {
        return in_.field.misses(Vector3<Index>{blockIdx.x * side, blockIdx.y * side, 0}.as<float>(),
                                Vector3<Index>{side, side, in_.volume.shape.planes}.as<float>());
    }

    __device__ static int dataGroup() { return blockIdx.z; }

    __device__ Reach blockReach(int view) const {
        return in_.maps[view].reach(blockIdx.x * side, blockIdx.y * side, side);
    }

    __device__ float4 lookUp(int view, Reach& reach) const {
        const ColumnMap map = in_.maps[view];
        reach = map.reach(x_, y_, 8);
        return {map.perX * map.sharpness, map.perY * map.sharpness,
                fmaf(map.perX, x_, fmaf(map.perY, y_ + ownRun(0), map.offset)), map.sharpness};
    }

    __device__ Weights weights(float4 positions, int bin) const {
        const auto [perX, perY, offset, sharpness] = positions;
        const float distance = fmaf(perX, placeInRun(), (offset - bin) * sharpness);
        const half2 one = __float2half2_rn(1);
        return tents({distance, distance + perY}, {-sharpness, -sharpness}, one, one);
    }

    __device__ float* address(int output) const {
        const int x = x_ + placeInRun(), y = y_ + ownRun(output);
        return x < in_.volume.shape.columns && y < in_.volume.shape.rows ? in_.volume.row(0, y) + x : nullptr;
    }
    __device__ Index sliceStride() const { return in_.volume.planeStride; }
    __device__ float gain(int) const { return 1 / in_.scale.gain(); }

private:
    static constexpr int side = 16;

    const Arguments& in_;
    int x_, y_;
};

}  // namespace tomodesk::cuda::banded
