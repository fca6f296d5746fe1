#include <algorithm>

#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 256, perThread = 4, piece = threads * perThread;

template <int N>
struct Operands {
    Block blocks[N];
    Index firstPlane, planes;
    Index planeSize;  ///< dense blocks count as one long plane
};

template <Reduction Kind>
__device__ double combined(double a, double b) {
    return Kind == Reduction::maximum ? fmax(a, b) : a + b;
}

template <Reduction Kind>
constexpr double neutral = Kind == Reduction::maximum ? -INFINITY : 0;

/// In a fixed order, so that a sum repeats exactly.
template <Reduction Kind>
__device__ void reduceBlock(double value, double* result) {
    __shared__ double values[threads];
    values[threadIdx.x] = value;
    for (unsigned step = threads / 2; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) values[threadIdx.x] = combined<Kind>(values[threadIdx.x], values[threadIdx.x + step]);
    }
    if (threadIdx.x == 0) *result = values[0];
}

template <class Op>
__global__ __launch_bounds__(threads) void applyToElements(Op operation,
                                                           __grid_constant__ const Operands<Op::arrays> operands,
                                                           double* partial) {
    using OpCell = std::conditional_t<Op::usesNeighbours, PlacedCell<Op::arrays>, Cell<Op::arrays>>;
    double total = neutral<Op::reduction>;
    for (Index plane = operands.firstPlane + blockIdx.y; plane < operands.firstPlane + operands.planes;
         plane += gridDim.y)
        for (Index first = Index{blockIdx.x} * piece + threadIdx.x; first < operands.planeSize;
             first += Index{gridDim.x} * piece) {
            // All loads come before any store, since the compiler must assume that the arrays overlap.
            OpCell cells[perThread];
#pragma unroll
            for (int k = 0; k < perThread; ++k) {
                const Index element = first + k * threads;
                if (element >= operands.planeSize) break;
#pragma unroll
                for (int a = 0; a < Op::arrays; ++a) cells[k][a] = operands.blocks[a].row(plane, 0)[element];
            }
#pragma unroll
            for (int k = 0; k < perThread; ++k) {
                const Index element = first + k * threads;
                if (element >= operands.planeSize) break;
                if constexpr (Op::usesNeighbours) {
                    const Index columns = operands.blocks[0].shape.columns;
                    cells[k].blocks = operands.blocks;
                    cells[k].at[0] = element % columns;
                    cells[k].at[1] = element / columns;
                    cells[k].at[2] = plane;
                }
                total = combined<Op::reduction>(total, operation(cells[k]));
#pragma unroll
                for (int a = 0; a != Op::outputs; ++a) operands.blocks[a].row(plane, 0)[element] = cells[k][a];
            }
        }
    if constexpr (Op::reduction != Reduction::none)
        reduceBlock<Op::reduction>(total, partial + blockIdx.y * gridDim.x + blockIdx.x);
}

template <Reduction Kind>
__global__ void reducePartials(const double* partial, int count, double* result) {
    double total = neutral<Kind>;
    for (int k = threadIdx.x; k < count; k += threads) total = combined<Kind>(total, partial[k]);
    reduceBlock<Kind>(total, result);
}

template <class Op>
Buffer<double> run(const Device& device, const Op& operation, std::span<const Block> blocks, Range planes) {
    Operands<Op::arrays> operands{{}, planes.begin, planes.size(), blocks[0].shape.planeSize()};
    std::copy_n(blocks.begin(), Op::arrays, operands.blocks);
    const auto dense = [](const Block& block) { return block.planeStride == block.shape.planeSize(); };
    if (!Op::usesNeighbours && std::ranges::all_of(blocks, dense))
        operands.planeSize *= std::exchange(operands.planes, 1);

    const Index most = Index{device.properties().multiProcessorCount} * 32;
    const Index across = std::clamp<Index>(ceilDiv(operands.planeSize, piece), 1, most);
    const Index down = std::clamp<Index>(operands.planes, 1, most / across);
    Buffer<double> partial, result;
    if constexpr (Op::reduction != Reduction::none) {
        partial = device.allocate<double>(across * down);
        result = device.allocate<double>(1);
    }
    launch(device, applyToElements<Op>, {blocksOf(across, down), threads}, operation, operands, partial.get());
    if constexpr (Op::reduction != Reduction::none)
        launch(device, reducePartials<Op::reduction>, {1, threads}, partial.get(), static_cast<int>(across * down),
               result.get());
    return result;
}

}  // namespace

Buffer<double> apply(const Device& device, const Pointwise& operation, std::span<const Block> blocks, Range planes) {
    return std::visit([&](const auto& chosen) { return run(device, chosen, blocks, planes); }, operation);
}

}  // namespace tomodesk::cuda
