#pragma once

#include "kernels/base/block.hpp"
#include "kernels/base/sparse_matrix.hpp"
#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda {

/// A SparseMatrix on the card.
struct DeviceMatrix {
    Index rows = 0, entries = 0;
    Buffer<Index> rowStart;
    Buffer<std::int32_t> column;
    Buffer<float> value;
};

DeviceMatrix uploadMatrix(const Device& device, const SparseMatrix& matrix);

/// y = matrix x
void multiply(Device& device, const DeviceMatrix& matrix, const Block& x, const Block& y, Progress& progress);

}  // namespace tomodesk::cuda
