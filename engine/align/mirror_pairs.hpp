// Images of opposite rays, which mirror each other about the rotation axis.
#pragma once

#include <functional>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/base/range.hpp"

namespace tomodesk::align {

constexpr double degree = std::numbers::pi / 180;
/// Marks a ray that was not measured. It spreads to all that is computed from it.
constexpr float missing = std::numeric_limits<float>::quiet_NaN();
/// Fewer rows than this show no tilt, and are taken one by one.
constexpr Index leastRowsForTilt = 8;

struct Image {
    Index columns = 0, rows = 0;
    std::vector<float> values;

    Image() = default;
    Image(Index columns, Index rows, float value = missing)
        : columns(columns), rows(rows), values(columns * rows, value) {}

    float* row(Index row) { return values.data() + row * columns; }
    const float* row(Index row) const { return values.data() + row * columns; }
};

/// The column at which the axis crosses the central row, and its tilt in radians.
struct Axis {
    double column = 0, tilt = 0;
};

/// Where an image's samples lie along one side of the detector, in pixels.
struct Spacing {
    double first = 0, step = 1;
    Index count = 0;

    double at(double sample) const { return first + sample * step; }
    double sampleAt(double pixel) const { return (pixel - first) / step; }
    Spacing binned(Index bin) const { return {at(0.5 * (bin - 1)), step * bin, count / bin}; }
};

/// Lengths are in pixel widths.
struct Layout {
    Spacing columns, rows;
    double centralRow = 0, pixelHeight = 1;
    /// Opposite rays of a cone beam part by about this share of their height.
    double parting = 0;

    bool tall() const { return rows.count >= leastRowsForTilt; }
    /// How many samples of a smoothed image share their noise.
    double samplesInBlur() const { return tall() ? 6 : 3; }
    double rowPitch() const { return rows.step * pixelHeight; }
    /// Above the central row.
    double height(Index row) const { return (centralRow - rows.at(row)) * pixelHeight; }
    /// How much a row counts.
    double weight(Index row) const;
};

struct MirrorPairs {
    struct Pair {
        Image front, back;
    };

    Layout layout;
    std::vector<Pair> pairs;

    /// With half the columns, and half the rows unless they are coarser already.
    MirrorPairs halved() const;
};

/// On several threads, if rows of so many `columns` are worth that.
void forEachRow(Range rows, Index columns, const std::function<void(Index)>& work);

/// Means of blocks. What is left over at the right and the bottom is dropped.
Image binned(const Image& image, Index columnBin, Index rowBin);

/// The image as an untilted detector would see it. `across` gives the new columns' distances from the axis.
Image upright(const Image& image, const Layout& layout, Axis axis, Spacing across);

/// Blurred by a little over a sample; along the columns too if there are enough rows.
Image smoothed(const Image& image);

}  // namespace tomodesk::align
