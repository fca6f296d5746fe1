#pragma once

#include "kernels/base/block.hpp"
#include "kernels/base/progress.hpp"
#include "kernels/base/sparse_matrix.hpp"

namespace tomodesk::cpu {

/// y = matrix x
void multiply(const SparseMatrix& matrix, const Block& x, const Block& y, Progress& progress);

}  // namespace tomodesk::cpu
