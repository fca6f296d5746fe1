// What an operation on arrays is. Each is written once, and every back end runs it over equally shaped blocks.
//
// An operation has:
//   arrays, outputs   how many arrays it takes, and how many of them, from the first, it writes
//   reduction         how the numbers that it returns are combined, in float64
//   operator()        given a Cell, updates its values and returns this element's number
// An operation with `usesNeighbours` may also read the neighbours of arrays that it doesn't write. Any other
// may be given one array in several places.
#pragma once

#include "engine/core/block.hpp"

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

}  // namespace tomodesk
