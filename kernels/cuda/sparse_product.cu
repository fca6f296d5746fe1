#include <algorithm>

#include "kernels/base/range.hpp"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/sparse_product.hpp"
#include "kernels/shared/sparse_rows.hpp"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 256, lanes = 32, rowsPerBlock = threads / lanes;

/// A warp takes a row, so that it reads the entries in whole lines and needs no atomic sum.
__global__ __launch_bounds__(threads) void multiplyRows(SparseRows matrix, Range rows, Block x, Block y) {
    const Index row = rows.begin + Index{blockIdx.x} * rowsPerBlock + threadIdx.x / lanes;
    if (row >= rows.end) return;
    const int lane = threadIdx.x % lanes;
    double sum = matrix.product(row, x, lane, lanes);
    for (int step = lanes / 2; step > 0; step /= 2) sum += __shfl_down_sync(allLanes, sum, step);
    if (lane == 0) elementOf(y, row) = static_cast<float>(sum);
}

template <class T>
Buffer<T> copied(const Device& device, const std::vector<T>& values) {
    Buffer<T> buffer = device.allocate<T>(std::max<Index>(std::ssize(values), 1));
    if (values.empty()) return buffer;
    TOMODESK_CHECK(cudaMemcpyAsync(buffer.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                                   device.stream()));
    device.finish();
    return buffer;
}

}  // namespace

DeviceMatrix uploadMatrix(const Device& device, const SparseMatrix& matrix) {
    return {matrix.rows, std::ssize(matrix.value), copied(device, matrix.rowStart), copied(device, matrix.column),
            copied(device, matrix.value)};
}

void multiply(Device& device, const DeviceMatrix& matrix, const Block& x, const Block& y, Progress& progress) {
    // An entry waits for memory about as long as this many instructions take.
    constexpr int instructions = 200;
    const SparseRows tables{matrix.rowStart.get(), matrix.column.get(), matrix.value.get()};
    const Index perRow = lanes + matrix.entries / std::max<Index>(matrix.rows, 1);
    for (const Range rows : Range{0, matrix.rows}.split(ceilDiv(device.updatesPerLaunch(instructions), perRow))) {
        launch(device, multiplyRows, {blocksOf(ceilDiv(rows.size(), rowsPerBlock)), threads}, tables, rows, x, y);
        device.pace(progress, static_cast<double>(rows.end) / static_cast<double>(matrix.rows));
    }
}

}  // namespace tomodesk::cuda
