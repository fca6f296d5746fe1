// Vector arithmetic. Each operation is written once here, and every back end runs it over equally shaped blocks.
//
// An operation has:
//   arrays, outputs   how many arrays it takes, and how many of them, from the first, it writes
//   reduction         how the numbers that it returns are combined, in float64
//   operator()        given a Cell, updates its values and returns this element's number
// An operation with `usesNeighbours` may also read the neighbours of arrays that it doesn't write.
#pragma once

#include <variant>

#include "kernels/shared/block.hpp"

namespace tomodesk {

enum class Reduction { none, sum, maximum };

/// One element of each of N arrays.
template <int N>
struct Cell {
    float value[N];

    TOMODESK_HD float& operator[](int array) { return value[array]; }
};

/// A Cell that knows its place. Axes are 0 for columns, 1 for rows and 2 for planes.
template <int N>
struct PlacedCell : Cell<N> {
    const Block* blocks;
    Index at[3];

    TOMODESK_HD bool hasPrevious(int axis) const { return at[axis] > 0; }
    TOMODESK_HD bool hasNext(int axis) const {
        const Shape& shape = blocks[0].shape;
        return at[axis] + 1 < (axis == 0 ? shape.columns : axis == 1 ? shape.rows : shape.planes);
    }
    TOMODESK_HD float previous(int array, int axis) const { return neighbour(array, axis, -1); }
    TOMODESK_HD float next(int array, int axis) const { return neighbour(array, axis, 1); }

private:
    TOMODESK_HD float neighbour(int array, int axis, int side) const {
        const Block& block = blocks[array];
        return block.row(at[2], at[1])[at[0] + side * (axis == 0   ? 1
                                                       : axis == 1 ? block.shape.columns
                                                                   : block.planeStride)];
    }
};

template <int Arrays, int Outputs, Reduction Combine = Reduction::none, bool Neighbours = false>
struct Signature {
    static constexpr int arrays = Arrays, outputs = Outputs;
    static constexpr Reduction reduction = Combine;
    static constexpr bool usesNeighbours = Neighbours;
};

/// (x): x = value
struct Fill : Signature<1, 1> {
    float value = 0;
    TOMODESK_HD double operator()(Cell<1>& c) const { return c[0] = value, 0; }
};

/// (x, y): x = a x + b y
struct Axpby : Signature<2, 1> {
    float a = 1, b = 1;
    TOMODESK_HD double operator()(Cell<2>& c) const { return c[0] = a * c[0] + b * c[1], 0; }
};

/// (x, y): the sum of x y
struct Dot : Signature<2, 0, Reduction::sum> {
    TOMODESK_HD double operator()(Cell<2>& c) const { return static_cast<double>(c[0]) * c[1]; }
};

/// (x): the largest |x|
struct LargestMagnitude : Signature<1, 0, Reduction::maximum> {
    TOMODESK_HD double operator()(Cell<1>& c) const { return std::abs(c[0]); }
};

using Pointwise = std::variant<Fill, Axpby, Dot, LargestMagnitude>;

}  // namespace tomodesk
