#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/geometry/geometry.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

/// Which part of a stored scan is used, and how it is turned. The steps apply in the order of the members.
struct Framing {
    /// 0, 90, 180 or 270 degrees, counterclockwise as displayed.
    int rotation = 0;
    /// Swaps left and right. A turned frame is one after both of these steps.
    bool mirrored = false;
    /// What to keep of the turned frame. Default: all.
    std::optional<Range> columns, rows;
    /// Averages squares of this many pixels a side; what is left over at the right and the bottom is dropped.
    /// Frames with fewer rows than this, such as a sinogram's, keep their rows.
    Index bin = 1;
    /// The views to keep, in this order. Default: all.
    std::vector<Index> views;

    /// Turned and cropped alike, but unbinned and with all planes: for flats and darks.
    Framing ofReferences() const { return {rotation, mirrored, columns, rows}; }
    /// The stored view that is in this plane.
    Index storedView(Index plane) const { return views.empty() ? plane : views[plane]; }
    /// The shape after the rotation alone.
    Shape turned(Shape stored) const;
    /// The shape after all steps. Throws InputError if a step does not fit the scan.
    Shape framed(Shape stored) const;

    bool operator==(const Framing&) const = default;
};

/// The frames, turned, cropped, binned and chosen as they are read. Nothing is copied.
Array framed(const Array& stored, const Framing& framing);

/// The geometry of the framed scan, from that of the whole turned scan. Every kept pixel stays where it was.
Geometry framed(const Geometry& turned, const Framing& framing);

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
