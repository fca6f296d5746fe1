#pragma once

#include <algorithm>

#include "engine/core/block.hpp"
#include "engine/core/range.hpp"

namespace tomodesk {

/// How many columns and rows of a frame make one binned pixel.
struct Binning {
    Index columns = 1, rows = 1;

    Binning(Index bin, Shape frames) : columns(bin), rows(frames.rows < bin ? 1 : bin) {}

    bool any() const { return columns > 1; }
    Shape binned(Shape frames) const { return {frames.columns / columns, frames.rows / rows, frames.planes}; }
    Range sourceRows(Range binnedRows) const { return {binnedRows.begin * rows, binnedRows.end * rows}; }

    /// Makes `count` rows from rows of `width`.
    void average(const float* from, Index width, Index count, float* to) const {
        const Index binnedWidth = width / columns;
        const float area = columns * rows;
        for (Index row = 0; row < count; ++row, to += binnedWidth) {
            std::fill_n(to, binnedWidth, 0.f);
            for (Index line = 0; line < rows; ++line, from += width)
                for (Index offset = 0; offset < columns; ++offset)
                    for (Index column = 0; column < binnedWidth; ++column)
                        to[column] += from[column * columns + offset];
            for (Index column = 0; column < binnedWidth; ++column) to[column] /= area;
        }
    }
};

}  // namespace tomodesk
