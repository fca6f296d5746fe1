#include "kernels/cpu/sparse_product.hpp"

#include "kernels/cpu/tasks.hpp"
#include "kernels/shared/sparse_rows.hpp"

namespace tomodesk::cpu {

void multiply(const SparseMatrix& matrix, const Block& x, const Block& y, Progress& progress) {
    constexpr Index rowsPerTask = 1024;
    const SparseRows rows{matrix.rowStart.data(), matrix.column.data(), matrix.value.data()};
    forEachPart(matrix.rows, rowsPerTask, progress, [&](Range part) {
        for (Index row = part.begin; row < part.end; ++row)
            elementOf(y, row) = static_cast<float>(rows.product(row, x));
    });
}

}  // namespace tomodesk::cpu
