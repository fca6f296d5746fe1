// The two stages of filtered back-projection, as every device computes them.
#pragma once

#include <span>

#include "kernels/base/block.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// How a pixel of the upright detector, whose rows are filtered, is read from the measured one.
/// Reading past the measured edge repeats the edge.
enum class Resampling {
    shift,       ///< toColumn.z and toRow.z are whole numbers to add: values are copied
    flat,        ///< cubic interpolation at a homography of the pixel
    cylindrical  ///< cubic interpolation on a cylinder about the source
};

struct FilterView {
    /// Each is dotted with (column, row, 1) of the upright pixel.
    Vec3f toColumn, toRow, toDepth;
    /// The same for the tangents of the ray's angles to the detector's normal. Zero for parallel beam.
    Vec3f tangentAcross, tangentUp;
    /// The view's share of the integral over angles, with every constant factor.
    float weight = 1;
};

/// The parts of a FilterTask that a kernel takes by value.
struct FilterLayout {
    Shape upright;
    Resampling resampling = Resampling::shift;
    float columnsPerRadian = 0, middleColumn = 0, middleRow = 0;  ///< of a cylindrical detector
    /// Fan beam, whose rays are level: the measured row is middleRow + toRow, at any depth.
    bool levelRays = false;
    /// Columns on each side over which the edge value fades to zero; 0 pads with zeros alone.
    int edgePadding = 0;
    /// Even, and at least 2 * (upright.columns + edgePadding).
    int fftLength = 0;
};

/// filtered[view, row] = the first upright.columns of ifft(fft(paddedValue(view, row, .)) * response).
struct FilterTask {
    FilterLayout layout;
    std::span<const FilterView> views;
    /// Redundancy weights: upright.columns values for all views, or as many for each view in turn.
    std::span<const float> columnWeights;
    /// fftLength / 2 + 1 real gains, for an inverse transform that divides by fftLength.
    std::span<const float> response;

    Index columnWeightStride() const {
        return std::ssize(columnWeights) > layout.upright.columns ? layout.upright.columns : 0;
    }
};

/// Keys' cubic convolution (a = -1/2) of four samples, between the middle two.
TOMODESK_HD float cubic(float p0, float p1, float p2, float p3, float f) {
    return p1 + 0.5f * f * (p2 - p0 + f * (2 * p0 - 5 * p1 + 4 * p2 - p3 + f * (3 * (p1 - p2) + p3 - p0)));
}

TOMODESK_HD float bicubic(const float* image, int columns, int rows, float column, float row) {
    column = clamped(column, 0.f, static_cast<float>(columns - 1));
    row = clamped(row, 0.f, static_cast<float>(rows - 1));
    const int c = static_cast<int>(column), r = static_cast<int>(row);
    const int c0 = greater(c - 1, 0), c2 = lesser(c + 1, columns - 1), c3 = lesser(c + 2, columns - 1);
    float lines[4];
    for (int k = 0; k < 4; ++k) {
        const float* line = image + Index{clamped(r - 1 + k, 0, rows - 1)} * columns;
        lines[k] = cubic(line[c0], line[c], line[c2], line[c3], column - c);
    }
    return cubic(lines[0], lines[1], lines[2], lines[3], row - r);
}

/// The measured value under a pixel of the upright detector. `image` is one view of `measured`.
TOMODESK_HD float uprightValue(const FilterLayout& layout, const FilterView& view, const float* image, Shape measured,
                               int column, int row) {
    const int columns = static_cast<int>(measured.columns), rows = static_cast<int>(measured.rows);
    if (layout.resampling == Resampling::shift) {
        const Index r = clamped(row + static_cast<int>(view.toRow.z), 0, rows - 1);
        return image[r * columns + clamped(column + static_cast<int>(view.toColumn.z), 0, columns - 1)];
    }
    const Vec3f pixel{static_cast<float>(column), static_cast<float>(row), 1};
    const float across = dot(view.toColumn, pixel), down = dot(view.toRow, pixel), depth = dot(view.toDepth, pixel);
    const bool flat = layout.resampling == Resampling::flat;
    const float distance = layout.levelRays ? 1 : flat ? depth : std::sqrt(across * across + depth * depth);
    return bicubic(image, columns, rows,
                   flat ? across / depth : layout.middleColumn + layout.columnsPerRadian * std::atan2(across, depth),
                   (flat && !layout.levelRays ? 0 : layout.middleRow) + down / distance);
}

TOMODESK_HD float cosineWeight(const FilterView& view, int column, int row) {
    const Vec3f pixel{static_cast<float>(column), static_cast<float>(row), 1};
    const float across = dot(view.tangentAcross, pixel), up = dot(view.tangentUp, pixel);
    const float squared = 1 + across * across + up * up;
#ifdef __CUDA_ARCH__
    return rsqrtf(squared);  // one instruction, where the division takes a branch
#else
    return 1 / std::sqrt(squared);
#endif
}

/// Which column fills a position of the padded row, and how much of it. The left padding wraps around to the end.
struct PaddedColumn {
    int column;
    float share;
};

TOMODESK_HD PaddedColumn paddedColumn(const FilterLayout& layout, int position) {
    const int columns = static_cast<int>(layout.upright.columns);
    if (position < columns) return {position, 1};
    const int pastRight = position - columns + 1, pastLeft = layout.fftLength - position;
    const int distance = lesser(pastRight, pastLeft);
    if (distance > layout.edgePadding) return {0, 0};
    const float fade = 0.5f + 0.5f * std::cos(3.14159265f * distance / (layout.edgePadding + 1));
    return {pastRight < pastLeft ? columns - 1 : 0, fade};
}

/// A pixel of the upright detector with all its weights. `columnWeights` are those of this view.
TOMODESK_HD float weightedValue(const FilterLayout& layout, const FilterView& view, const float* columnWeights,
                                const float* image, Shape measured, int column, int row) {
    return view.weight * columnWeights[column] * cosineWeight(view, column, row) *
           uprightValue(layout, view, image, measured, column, row);
}

/// What the transform takes at `position`.
TOMODESK_HD float paddedValue(const FilterLayout& layout, const FilterView& view, const float* columnWeights,
                              const float* image, Shape measured, int position, int row) {
    const auto [column, share] = paddedColumn(layout, position);
    return share == 0 ? 0 : share * weightedValue(layout, view, columnWeights, image, measured, column, row);
}

/// An affine function of a voxel's indices.
struct Affine {
    Vec3f slope;
    float offset = 0;

    TOMODESK_HD float operator()(Vec3f voxel) const { return dot(slope, voxel) + offset; }
};

/// Where voxels fall on the upright detector in one view. A voxel gets the filtered view, interpolated bilinearly
/// with zero outside, at (column / depth, row / depth + rowShift), times 1 / depth^2; or nothing where
/// depth < minimumDepth. Depth is 1 for parallel beam. Only fan beam has a rowShift.
struct ViewMap {
    Affine column, row, depth, rowShift;

    static constexpr float minimumDepth = 1e-3f;

    /// A line of voxels along z then meets one column position, at rows that are linear in z.
    TOMODESK_HD bool upright() const { return column.slope.z == 0 && depth.slope.z == 0; }
};

struct Footprint {
    float column, row, weight;
};

TOMODESK_HD Footprint footprint(const ViewMap& map, Vec3f voxel) {
    const float depth = map.depth(voxel), scale = depth < ViewMap::minimumDepth ? 0 : 1 / depth;
    return {map.column(voxel) * scale, map.row(voxel) * scale + map.rowShift(voxel), scale * scale};
}

/// Whether all voxels of a slice fall on one row of the detector.
inline bool sliceMeetsOneRow(const ViewMap& map) {
    const auto flat = [](const Affine& f) { return f.slope.x == 0 && f.slope.y == 0; };
    const bool noRow = map.row.slope == Vec3f{} && map.row.offset == 0;
    return flat(map.rowShift) && (noRow || (flat(map.row) && flat(map.depth)));
}

/// True for parallel beam with the rays in the grid's slices: all slices then share their weights across the
/// detector, and a slice meets the same rows in every view.
inline bool slicesAreIndependent(std::span<const ViewMap> maps) {
    for (const ViewMap& map : maps) {
        const bool level = map.row.slope.x == 0 && map.row.slope.y == 0 && map.rowShift.slope == Vec3f{};
        const bool sameRows = map.row.slope.z == maps[0].row.slope.z && map.row.offset == maps[0].row.offset;
        if (!map.upright() || map.depth.slope != Vec3f{} || !level || !sameRows) return false;
    }
    return true;
}

}  // namespace tomodesk
