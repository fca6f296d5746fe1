// The projector as a stored matrix, for small problems. Row (view * rows + row) * columns + column is a pixel, and
// column (z * sizeY + y) * sizeX + x is a voxel: the orders in which stacks and volumes are stored.
#pragma once

#include <memory>

#include "engine/operator/operator.hpp"
#include "kernels/base/sparse_matrix.hpp"

namespace tomodesk {

/// The matrix of `makeProjector`, with ascending columns in each row. Throws InputError, with the size, if it would
/// take more than `byteLimit`.
SparseMatrix buildSystemMatrix(const Geometry& geometry, const Grid& grid, Supersampling supersampling, Index byteLimit,
                               Progress& progress);

void scaleMatrix(SparseMatrix& matrix, double factor);

struct MatrixNorms {
    double one = 0;       ///< the largest sum of magnitudes in a column
    double infinity = 0;  ///< the largest in a row
    double frobenius = 0;
};

MatrixNorms matrixNorms(const SparseMatrix& matrix);

/// Keeps the matrix and its transpose on the back end. Throws InputError if the matrix's size is not that of the stack
/// by that of the volume, or if it doesn't fit.
std::unique_ptr<Operator> makeMatrixOperator(Workspace workspace, SparseMatrix matrix, Shape volume, Shape stack);

}  // namespace tomodesk
