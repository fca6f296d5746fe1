// Back-projection of a parallel beam in Fourier space, as every device computes it. A view's spectrum lies on a line
// through the slice's, so each of its frequencies is spread over the nearest cells of that plane, and the plane is
// transformed. Two slices go through as the real and imaginary parts of one. See docs/reference/algorithms.md.
#pragma once

#include <span>

#include "kernels/base/block.hpp"

namespace tomodesk {

/// The weights that spread a frequency over `width` cells along each axis: the exponential of a semicircle.
struct Spreading {
    /// The widths of the two precisions, which err by 4e-4 and 3e-6.
    static constexpr int fastWidth = 5, mostWidth = 8;
    /// The least number of cells for each voxel along an axis.
    static constexpr double oversampling = 1.5;

    int width = 0;

    /// The best for that oversampling.
    TOMODESK_HD float steepness() const { return 1.99f * width; }
    /// It is 0 at the ends, of which a device may take one alone. That would mix the two slices of a pair.
    double weight(double cells) const {
        const double share = 2 * cells / width;
        return share * share < 1 ? std::exp(steepness() * (std::sqrt(1 - share * share) - 1)) : 0;
    }
};

struct GriddedView {
    /// Frequency k falls on cell k * (stepX, stepY) of the plane, which repeats.
    float stepX, stepY;
    /// The columns that are near enough to the grid's shadow to count.
    int firstColumn, endColumn;
    /// The grid's middle voxel falls on column middle + fraction.
    int middle;
    float fraction;
};

struct GriddingLayout {
    /// A CPU thread fills this many lines of the plane at a time, and transforms them while they are in its cache.
    static constexpr int bandLines = 8;

    Spreading spreading;
    /// The length of a row's transform, at which the row repeats too far away to be seen.
    int period = 0;
    /// Frequencies run from minus this to this. It is past the Nyquist frequency, and below the period.
    int lastFrequency = 0;
    int cellsX = 0, cellsY = 0;
    /// Slice z meets the row firstRow + z * rowStep of every view.
    float firstRow = 0, rowStep = 0;

    TOMODESK_HD int frequencies() const { return 2 * lastFrequency + 1; }
    /// Of complex values, for each pair of slices and for the passes between, whichever the device.
    Index valuesForPair(Index views) const { return views * frequencies() + Index{cellsX} * cellsY; }
    Index valuesForPasses(Index views) const { return 2 * greater(views * period, Index{cellsX} * cellsY); }
    Index bytesFor(Index views, Index pairs) const {
        return 2 * Index{sizeof(float)} * (pairs * valuesForPair(views) + valuesForPasses(views));
    }
    /// The complex vectors of a line in a band, and all that a CPU thread keeps.
    Index bandPitch() const { return cellsY + Spreading::mostWidth + 1; }
    Index vectorsForThread() const { return greater(bandLines * bandPitch(), Index{greater(period, 2 * cellsX)}); }
};

/// All transforms are forward ones. With Q the transform of a row, each column of it at `placeOf`:
///     plane  = the sum over views and k of Q[k] * response[|k|] * exp(2 pi i k fraction / period), spread
///     voxel  = the plane's transform at (placeOf(x), placeOf(y)), times gainsX[x] * gainsY[y]
struct GriddingTask {
    GriddingLayout layout;
    std::span<const GriddedView> views;
    std::span<const float> response, gainsX, gainsY;
    /// How many pairs of slices may be in work at once.
    Index pairs = 1;
};

/// The place of `index` in a line that repeats, with `middle` at place 0.
TOMODESK_HD int placeOf(int index, int middle, int length) {
    const int place = (index - middle) % length;
    return place < 0 ? place + length : place;
}

}  // namespace tomodesk
