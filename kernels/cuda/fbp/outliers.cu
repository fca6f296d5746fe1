#include "kernels/cuda/fbp/outliers.hpp"

#include <algorithm>

#include "kernels/base/range.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 256, perThread = 16;

/// Adds `share` of each step between neighbouring pixels. A step to an outlier counts only as its smaller end.
__global__ __launch_bounds__(threads) void addSteps(Block views, Index viewStep, float share, float* total) {
    const float* __restrict__ frame = views.row(blockIdx.y * viewStep, 0);
    const Index last = views.shape.planeSize() - 1, first = Index{blockIdx.x} * threads * perThread + threadIdx.x;
    float sum = 0;
#pragma unroll
    for (int k = 0; k < perThread; ++k) {
        const float here = frame[min(first + k * threads, last)], next = frame[min(first + k * threads + 1, last)];
        sum += fminf(fabsf(next - here), fminf(fabsf(here), fabsf(next)));
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(allLanes, sum, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(total, share * sum);
}

__global__ void judge(const float* meanStep, const double* largest, bool* spoiled) {
    // Filtered values are about as large as the steps between pixels, whether of a smooth sample or of noise.
    constexpr double mostRange = 5e4;
    *spoiled = *largest > mostRange * *meanStep;
}

}  // namespace

bool outliersSpoilHalves(Device& device, Block views, const double* largest) {
    constexpr Index someViews = 8;
    const Shape shape = views.shape;
    const Index count = std::min(shape.planes, someViews);
    const Buffer<float> total = device.zeros<float>(1);
    launch(device, addSteps, {blocksOf(ceilDiv(shape.planeSize(), threads * perThread), count), threads}, views,
           shape.planes / count, 1.f / static_cast<float>(count * shape.planeSize()), total.get());
    bool* spoiled = device.answer();
    launch(device, judge, {1, 1}, total.get(), largest, spoiled);
    TOMODESK_CHECK(cudaStreamSynchronize(device.stream()));
    return *spoiled;
}

}  // namespace tomodesk::cuda
