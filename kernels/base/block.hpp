// How kernels see an array.
#pragma once

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// A volume is (x, y, z) = (columns, rows, planes); in a projection stack a plane is a view.
struct Shape {
    Index columns = 0, rows = 0, planes = 0;

    TOMODESK_HD Index planeSize() const { return columns * rows; }
    TOMODESK_HD Index count() const { return columns * rows * planes; }
    TOMODESK_HD Index bytes() const { return count() * Index{sizeof(float)}; }
    bool operator==(const Shape&) const = default;
};

/// Floats whose rows follow each other without a gap. Planes may lie further apart.
struct Block {
    float* data = nullptr;
    Shape shape;
    Index planeStride = 0;

    TOMODESK_HD float* row(Index plane, Index row) const { return data + plane * planeStride + row * shape.columns; }
};

/// Whether a kernel replaces its output or adds to it.
enum class Write { replace, add };

}  // namespace tomodesk
