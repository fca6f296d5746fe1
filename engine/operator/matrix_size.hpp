// Refusing a system matrix that is too large.
#pragma once

#include <limits>

#include "engine/geometry/keys.hpp"
#include "kernels/base/errors.hpp"
#include "kernels/base/sparse_matrix.hpp"

namespace tomodesk {

inline double matrixBytes(Index rows, double entries) {
    return static_cast<double>(rows + 1) * sizeof(Index) + entries * (sizeof(std::int32_t) + sizeof(float));
}

/// Columns have 32-bit numbers, and the rows are the transpose's columns.
inline void checkMatrixSides(const SparseMatrix& matrix) {
    constexpr Index most = std::numeric_limits<std::int32_t>::max();
    if (matrix.rows > most || matrix.columns > most)
        throw InputError("the system matrix would be {} x {}, but neither side may exceed {}", matrix.rows,
                         matrix.columns, most);
}

[[noreturn]] inline void refuseMatrix(const SparseMatrix& matrix, double entries, double bytes, Index byteLimit) {
    constexpr double mebibyte = 1 << 20;
    throw InputError(
        "the system matrix is {} x {} with about {:.3g} entries and needs {:.1f} MiB, but there is room for {:.1f} "
        "MiB. Use a smaller {} or fewer views, or solve without a stored matrix",
        matrix.rows, matrix.columns, entries, bytes / mebibyte, static_cast<double>(byteLimit) / mebibyte, keys::size);
}

}  // namespace tomodesk
