#pragma once

#include "engine/core/block.hpp"
#include "engine/core/progress.hpp"
#include "engine/core/sparse_matrix.hpp"

namespace tomodesk::cpu {

/// y = matrix x
void multiply(const SparseMatrix& matrix, const Block& x, const Block& y, Progress& progress);

}  // namespace tomodesk::cpu
