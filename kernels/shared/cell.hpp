// What an operation on arrays is. Each is written once, and every back end runs it over equally shaped blocks.
//
// An operation has:
//   arrays, outputs   how many arrays it takes, and how many of them, from the first, it writes
//   reduction         how the numbers that it returns are combined, in float64
//   operator()        given a Cell, updates its values and returns this element's number
// An operation with `usesNeighbours` may also read the neighbours of arrays that it doesn't write. Any other
// may be given one array in several places.
#pragma once

#include "kernels/base/block.hpp"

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
    /// Known to be at neither end of its row, which lets a compiler vectorize the loop along it.
    bool insideRow = false;

    TOMODESK_HD Index columns() const { return blocks[0].shape.columns; }
    TOMODESK_HD bool hasPrevious(int axis) const { return (axis == 0 && insideRow) || at[axis] > 0; }
    TOMODESK_HD bool hasNext(int axis) const {
        const Shape& shape = blocks[0].shape;
        return (axis == 0 && insideRow) || at[axis] + 1 < (axis == 0   ? shape.columns
                                                           : axis == 1 ? shape.rows
                                                                       : shape.planes);
    }
    /// Where there is no such neighbor, these give the cell's own value.
    TOMODESK_HD float previous(int array, int axis) const { return neighbour(array, axis, hasPrevious(axis) ? -1 : 0); }
    TOMODESK_HD float next(int array, int axis) const { return neighbour(array, axis, hasNext(axis) ? 1 : 0); }
    TOMODESK_HD float inRow(int array, Index column) const { return blocks[array].row(at[2], at[1])[column]; }

private:
    TOMODESK_HD float neighbour(int array, int axis, Index side) const {
        const Block& block = blocks[array];
        return inRow(array, at[0] + side * (axis == 0 ? 1 : axis == 1 ? block.shape.columns : block.planeStride));
    }
};

template <int Arrays, int Outputs, Reduction Combine = Reduction::none, bool Neighbours = false>
struct Signature {
    static constexpr int arrays = Arrays, outputs = Outputs;
    static constexpr Reduction reduction = Combine;
    static constexpr bool usesNeighbours = Neighbours;
    /// It needs the planes before and after a block.
    static constexpr bool crossesPlanes = Neighbours;
};

/// For an operation that looks only along its own row.
template <int Arrays, int Outputs, Reduction Combine = Reduction::none>
struct RowSignature : Signature<Arrays, Outputs, Combine, true> {
    static constexpr bool crossesPlanes = false;
};

}  // namespace tomodesk
