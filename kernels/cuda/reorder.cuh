// Copies a box of floats into another order, with whole cache lines read and written.
#pragma once

#include <algorithm>

#include "kernels/base/block.hpp"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/shared/vec3.hpp"

namespace tomodesk::cuda {

struct Strided {
    float* data;
    Vector3<Index> stride;

    __device__ float& operator[](Vector3<int> at) const { return data[dot(stride, at.as<Index>())]; }
};

struct AsStored {
    __device__ float operator()(const Strided& from, Vector3<int> at) const { return from[at]; }
};

/// Tiles span the axes `Dense`, along which `from` is dense, and `Other`.
template <int Dense, int Other, class Read>
__global__ __launch_bounds__(256, 4) void reorderTiles(Strided from, Strided to, Vector3<int> size, Write write,
                                                       Read read) {
    __shared__ float tile[32][33];
    const bool turned = to.stride[Dense] != 1;
    for (int layer = blockIdx.z; layer < size[3 - Dense - Other]; layer += gridDim.z) {
        const auto forEachElement = [&](bool swapped, auto visit) {
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const int slow = threadIdx.y + 8 * k, i = swapped ? slow : threadIdx.x,
                          j = swapped ? threadIdx.x : slow;
                const auto along = [&](int axis) -> int {
                    return axis == Dense ? blockIdx.x * 32 + i : axis == Other ? blockIdx.y * 32 + j : layer;
                };
                const Vector3<int> at{along(0), along(1), along(2)};
                if (at.x < size.x && at.y < size.y && at.z < size.z) visit(at, tile[j][i]);
            }
        };
        forEachElement(false, [&](Vector3<int> at, float& kept) { kept = read(from, at); });
        __syncthreads();
        forEachElement(turned, [&](Vector3<int> at, float kept) { store(&to[at], kept, write); });
        __syncthreads();
    }
}

/// to[at] = read(from, at). The bits are kept, so they may be those of two halves.
template <class Read = AsStored>
void reorder(const Device& device, Strided from, Strided to, Vector3<int> size, Write write, Read read = {}) {
    const auto densest = [](const Strided& array) { return array.stride.x == 1 ? 0 : array.stride.y == 1 ? 1 : 2; };
    const int first = densest(from), second = densest(to) != first ? densest(to) : (first + 1) % 3;
    const std::array kernels{reorderTiles<0, 1, Read>, reorderTiles<0, 2, Read>, reorderTiles<1, 0, Read>,
                             reorderTiles<1, 2, Read>, reorderTiles<2, 0, Read>, reorderTiles<2, 1, Read>};
    const dim3 blocks = blocksOf(ceilDiv(size[first], 32), ceilDiv(size[second], 32),
                                 std::min<Index>(size[3 - first - second], mostBlocks));
    launch(device, kernels[2 * first + second - (second > first)], {blocks, {32, 8}}, from, to, size, write, read);
}

}  // namespace tomodesk::cuda
