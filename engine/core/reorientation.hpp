#pragma once

#include "kernels/base/array.hpp"

namespace tomodesk {

/// One of the eight ways to rotate and mirror an image: it is first transposed, if it is, and then flipped.
struct Reorientation {
    bool transposed = false, rowsReversed = false, columnsReversed = false;

    Shape of(Shape stored) const { return transposed ? Shape{stored.rows, stored.columns, stored.planes} : stored; }

    /// Some columns and rows of a reoriented plane, into dense memory. Only the stored rows that hold them are read.
    void read(const Array& stored, Index plane, Range columns, Range rows, float* to) const;
};

}  // namespace tomodesk
