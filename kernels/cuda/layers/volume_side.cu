#include "kernels/cuda/layers/volume_side.hpp"

#include "kernels/cuda/banded_product.cuh"

namespace tomodesk::cuda::layered {
namespace {

constexpr int threads = 256, warps = threads / 32;

/// A lane's place in the fragments of `multiplyAdd`.
__device__ int fragmentRow() {
    return threadIdx.x % 32 / 4;
}
__device__ int placeInRow() {
    return threadIdx.x % 4;
}

/// Of two neighbours, the first at this distance.
__device__ unsigned labelWeights(float distance, float step) {
    return bitsOf(__floats2half2_rn(labelWeight(distance), labelWeight(distance + step)));
}

__device__ float* voxelAt(const Block& volume, int axis, int p, int q, int plane) {
    return axis == 0 ? volume.row(plane, p) + q : volume.row(plane, q) + p;
}

/// A block's planes, and its voxels along p.
constexpr int depth = 16, eights = 8, width = 8 * eights;

/// sums[16 planes, 8 p] += weights[16 planes, 16 labels] labelled[16 labels, 8 p]. A warp has a slice, and a block
/// turns its slices in shared memory, so that it adds whole sectors to the volume.
__global__ __launch_bounds__(threads, 2) void labelsToVoxels(Pass pass, LayeredUse use,
                                                             const uint4* __restrict__ labelled, HalfScale scale,
                                                             int firstPlane, int endPlane, Block volume) {
    constexpr int slicePitch = width + 4, planePitch = warps * slicePitch + 8;
    __shared__ __align__(8) float turned[depth * planePitch];
    const int warp = threadIdx.x / 32, plane = firstPlane + blockIdx.x * depth, firstP = blockIdx.z * width;
    const int slice = min(blockIdx.y * warps + warp, pass.slices() - 1), q = pass.firstSlice() + slice;
    const float middle = pass.layers.middle(q / pass.layers.thickness);
    const int words = pass.labels() / 8;
    int lines[eights];
#pragma unroll
    for (int k = 0; k < eights; ++k) lines[k] = min(firstP + 8 * k + fragmentRow(), pass.layers.across - 1) * words;
    float sums[eights][4] = {};
    for (int group = 0; group < pass.groupCount; ++group) {
        const Ladder heights =
            counted(pass.layers.planesOfLabels(pass.groups[group], middle, q), pass.firstLabel, plane);
        const float labelsPerPlane = reciprocal(heights.step), low = -heights.first * labelsPerPlane;
        const float sharpness = use == LayeredUse::fdk ? 1 : heights.step;
        const float reach = labelReach * (use == LayeredUse::fdk ? 1 : labelsPerPlane);
        const uint4* from = labelled + (group * pass.slices() + slice) * pass.layers.across * words;
        const int last = min(__float2int_ru(fmaf(depth - 1, labelsPerPlane, low + reach)) - 1, pass.labels() - 1) >> 3;
#pragma unroll 1
        for (int first = max(__float2int_rd(low - reach) + 1, 0) >> 3; first <= last; first += 4) {
            const int word = first + placeInRow();
            uint4 values[eights];
#pragma unroll
            for (int k = 0; k < eights; ++k) values[k] = word <= last ? from[lines[k] + word] : uint4{};
            const float near = sharpness * (8 * word - fmaf(fragmentRow(), labelsPerPlane, low));
            const float far = fmaf(-8 * sharpness, labelsPerPlane, near);
            const auto at = [&](float distance, int label) {
                return labelWeights(fmaf(label, sharpness, distance), sharpness);
            };
            const unsigned lower[4] = {at(near, 0), at(far, 0), at(near, 2), at(far, 2)};
            const unsigned upper[4] = {at(near, 4), at(far, 4), at(near, 6), at(far, 6)};
#pragma unroll
            for (int k = 0; k < eights; ++k) {
                multiplyAdd(sums[k], lower, values[k].x, values[k].y);
                multiplyAdd(sums[k], upper, values[k].z, values[k].w);
            }
        }
    }
#pragma unroll
    for (int row = 0; row < 2; ++row)
#pragma unroll
        for (int k = 0; k < eights; ++k) {
            const float* pair = sums[k] + 2 * row;
            float* to = turned + (8 * row + fragmentRow()) * planePitch + warp * slicePitch + 8 * k + 2 * placeInRow();
            *reinterpret_cast<float2*>(to) = {pair[0], pair[1]};
        }
    __syncthreads();
    const float gain = 1 / scale.gain();
#pragma unroll
    for (int place = threadIdx.x; place < warps * width; place += threads) {
        const int own = pass.axis == 0 ? place % warps : place / width,
                  p = pass.axis == 0 ? place / warps : place % width;
        if (blockIdx.y * warps + own >= pass.slices() || firstP + p >= pass.layers.across) continue;
        float* to = voxelAt(volume, pass.axis, firstP + p, pass.firstSlice() + blockIdx.y * warps + own, plane);
#pragma unroll 8
        for (int z = 0; z < min(depth, endPlane - plane); ++z)
            store(to + z * volume.planeStride, gain * turned[z * planePitch + own * slicePitch + p], Write::add);
    }
}

/// Some planes as halves: [slice][four planes][p][plane], with zeros past their ends.
struct VoxelCopy {
    uint4* words;
    int firstPlane, endPlane, fours, width;

    static VoxelCopy of(const Pass& pass, Range planes, uint4* words) {
        return {words, static_cast<int>(planes.begin), static_cast<int>(planes.end),
                static_cast<int>(ceilDiv(planes.size(), 4)), static_cast<int>(roundUp(pass.layers.across, 16))};
    }
};

/// A warp takes 8 x 4 voxels of four planes, which are whole sectors on both sides whichever axis p is.
__global__ __launch_bounds__(threads) void copyVoxels(Pass pass, Block volume, HalfScale scale, VoxelCopy copy) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int x = blockIdx.x * 32 + warp % 4 * 8 + lane % 8, y = blockIdx.y * 8 + warp / 4 * 4 + lane / 8;
    const int p = pass.axis == 0 ? y : x, slice = pass.axis == 0 ? x : y;
    if (p >= copy.width || slice >= pass.slices()) return;
    const float gain = scale.gain();
    const float* from = voxelAt(volume, pass.axis, p, pass.firstSlice() + slice, 0);
    float values[8];
#pragma unroll
    for (int k = 0; k < 8; ++k) {
        const int plane = copy.firstPlane + 8 * blockIdx.z + k;
        values[k] = p < pass.layers.across && plane < copy.endPlane ? gain * from[plane * volume.planeStride] : 0;
    }
#pragma unroll
    for (int k = 0; k < 2; ++k)
        if (const int four = 2 * blockIdx.z + k; four < copy.fours)
            reinterpret_cast<uint2*>(copy.words)[(slice * copy.fours + four) * copy.width + p] = {
                bitsOf(__floats2half2_rn(values[4 * k], values[4 * k + 1])),
                bitsOf(__floats2half2_rn(values[4 * k + 2], values[4 * k + 3]))};
}

constexpr int blockAcross = 512;

/// labelled[16 p, 8 labels] = voxels[16 p, 16 planes] weights[16 planes, 8 labels]. A warp has 32 labels of a slice in
/// one group, and stores them in the order that `shuffledSlice` undoes.
__global__ __launch_bounds__(threads) void voxelsToLabels(Pass pass, VoxelCopy copy, banded::Packed labelled) {
    const int blocks = pass.labels() / 32, own = blockIdx.x * warps + threadIdx.x / 32;
    const int group = own / blocks, label = own % blocks * 32, slice = blockIdx.z, q = pass.firstSlice() + slice;
    if (group >= pass.groupCount) return;
    const Ladder heights =
        counted(pass.layers.planesOfLabels(pass.groups[group], pass.layers.middle(q / pass.layers.thickness), q),
                pass.firstLabel + label, copy.firstPlane);
    const int firstP = blockIdx.y * blockAcross + 2 * fragmentRow();
    const int steps = (min(blockAcross, copy.width - static_cast<int>(blockIdx.y) * blockAcross)) / 16;
    uint4* to = labelled.at(group * pass.chunks + label / pass.chunkLabels, slice, firstP) +
                label % pass.chunkLabels / 8 + placeInRow();
    // Only labels that are stretched far apart need a second round.
    for (int round = 0, rounds = 1; round < rounds; ++round) {
        unsigned weights[4][2];
        const uint4* from[4];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            const int first = (__float2int_rd(heights(8 * k) - labelReach) + 1) >> 2;
            const int last = (__float2int_ru(heights(8 * k + 7) + labelReach) - 1) >> 2;
            rounds = max(rounds, (last - first) / 4 + 1);
            const int four = first + 4 * round + placeInRow();
            const float distance = 4 * four - heights(8 * k + fragmentRow());
            weights[k][0] = labelWeights(distance, 1);
            weights[k][1] = labelWeights(distance + 2, 1);
            from[k] = four >= 0 && four < copy.fours
                          ? copy.words + ((slice * copy.fours + four) * copy.width + firstP) / 2
                          : nullptr;
        }
#pragma unroll 2
        for (int step = 0; step < steps; ++step) {
            unsigned pairs[2][4];
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const uint4 values = from[k] != nullptr ? __ldg(from[k] + 8 * step) : uint4{};
                float sums[4] = {};
                multiplyAdd(sums, {values.x, values.z, values.y, values.w}, weights[k][0], weights[k][1]);
                pairs[0][k] = bitsOf(__floats2half2_rn(sums[0], sums[1]));
                pairs[1][k] = bitsOf(__floats2half2_rn(sums[2], sums[3]));
            }
#pragma unroll
            for (int k = 0; k < 2; ++k)
                if (firstP + 16 * step + k < pass.layers.across)
                    storeHalves(to + (16 * step + k) * labelled.eights, pairs[k],
                                round == 0 ? Write::replace : Write::add);
        }
    }
}

}  // namespace

void addLabelsToVoxels(const Device& device, const Pass& pass, LayeredUse use, const uint4* sums,
                       const HalfScale& scale, Range planes, Block volume) {
    const dim3 blocks =
        blocksOf(ceilDiv(planes.size(), depth), ceilDiv(pass.slices(), warps), ceilDiv(pass.layers.across, width));
    launch(device, labelsToVoxels, {blocks, threads}, pass, use, sums, scale, static_cast<int>(planes.begin),
           static_cast<int>(planes.end), volume);
}

Index wordsToCopy(const Pass& pass, Range planes) {
    const VoxelCopy copy = VoxelCopy::of(pass, planes, nullptr);
    return Index{pass.slices()} * copy.fours * copy.width / 2;
}

void resampleVoxelsAtLabels(const Device& device, const Pass& pass, Block volume, Range planes, const HalfScale& scale,
                            uint4* words, uint4* labelled) {
    const VoxelCopy copy = VoxelCopy::of(pass, planes, words);
    const auto [x, y] = pass.axis == 0 ? std::pair{pass.slices(), copy.width} : std::pair{copy.width, pass.slices()};
    launch(device, copyVoxels, {blocksOf(ceilDiv(x, 32), ceilDiv(y, 8), ceilDiv(copy.fours, 2)), threads}, pass, volume,
           scale, copy);
    const dim3 blocks =
        blocksOf(ceilDiv(pass.groupCount * pass.labels() / 32, warps), ceilDiv(copy.width, blockAcross), pass.slices());
    launch(device, voxelsToLabels, {blocks, threads}, pass, copy,
           banded::Packed{labelled, pass.slices(), pass.layers.across, pass.chunkLabels / 8});
}

}  // namespace tomodesk::cuda::layered
