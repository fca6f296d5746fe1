#pragma once

#include <filesystem>

#include "kernels/base/progress.hpp"
#include "kernels/base/sparse_matrix.hpp"

namespace tomodesk {

/// Reads a coordinate matrix: real, integer or pattern; general or symmetric. Columns come out ascending within each
/// row, with repeated entries summed.
SparseMatrix readMatrixMarket(const std::filesystem::path& path, Progress& progress);

/// Writes "coordinate real general", whole or not at all, with digits enough to read back the same floats.
void writeMatrixMarket(const std::filesystem::path& path, const SparseMatrix& matrix, bool overwrite,
                       Progress& progress);

}  // namespace tomodesk
