// How kernels see a sparse matrix.
#pragma once

#include "kernels/base/block.hpp"

namespace tomodesk {

/// Element `index` of a block, counted in the order of storage.
TOMODESK_HD float& elementOf(const Block& block, Index index) {
    const Index planeSize = block.shape.planeSize();
    return block.planeStride == planeSize ? block.data[index] : block.row(index / planeSize, 0)[index % planeSize];
}

/// The tables of a SparseMatrix.
struct SparseRows {
    const Index* rowStart;
    const std::int32_t* column;
    const float* value;

    /// The sum over entries first, first + step and so on of a row, each times its element of `x`.
    TOMODESK_HD double product(Index row, const Block& x, int first = 0, int step = 1) const {
        double sum = 0;
        for (Index k = rowStart[row] + first; k < rowStart[row + 1]; k += step)
            sum += value[k] * elementOf(x, column[k]);
        return sum;
    }
};

}  // namespace tomodesk
