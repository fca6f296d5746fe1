// Cone beam in layers, as every device computes it. docs/reference/projector.md gives the formula.
//
// A view's rays mostly follow one level axis of the grid, q, and p is the other. Layers lie across q. A ray's label
// is the height at which it crosses a layer's middle. Within a group of views a voxel has one label, so all labels
// share their weights, as all slices do in parallel beam. Positions are in the index space of the grid.
#pragma once

#include <span>
#include <vector>

#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"
#include "kernels/shared/extent.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// In planes. A little under one, so that the labels of a stretched layer still hold all that its voxels do.
constexpr float labelStep = 15.f / 16;
/// Of `labelWeight`.
constexpr float labelReach = 3;

/// Interpolates between labels and planes: cubic Hermite, with the slopes (7 (y[1] - y[-1]) - 2 (y[2] - y[-2])) / 6.
/// Those keep the noise as it is, where the usual ones would smooth it.
TOMODESK_HD float labelWeight(float distance) {
    const auto shortOf = [&](float knot) {
#ifdef __CUDA_ARCH__
        return fmaxf(knot - fabsf(distance), 0);
#else
        return greater(knot - std::abs(distance), 0.f);
#endif
    };
    const float far = shortOf(3), middle = shortOf(2), near = shortOf(1);
    return far * far * (1.f / 3 - 1.f / 3 * far) + middle * middle * (1.f / 6 + 7.f / 6 * middle) -
           near * near * (4.f / 3 + 5.f / 3 * near);
}

/// a / b; on a card to two units in the last place, without the branches of a division.
TOMODESK_HD float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
    return __fdividef(a, b);
#else
    return a / b;
#endif
}

/// An affine function of a position in a slice.
struct SliceForm {
    float perP = 0, perQ = 0, offset = 0;

    TOMODESK_HD float operator()(float p, float q) const { return perP * p + (perQ * q + offset); }
};

/// The positions first + k * step.
struct Ladder {
    float first, step;

    TOMODESK_HD float operator()(float k) const { return first + k * step; }
    TOMODESK_HD Ladder inverse() const { return {quotient(-first, step), quotient(1, step)}; }
};

/// The same ladder, with its steps counted from `firstStep` and its positions from `firstPosition`.
TOMODESK_HD Ladder counted(Ladder ladder, Index firstStep, Index firstPosition) {
    return {ladder(static_cast<float>(firstStep)) - static_cast<float>(firstPosition), ladder.step};
}

/// An upright view. The vertical line at (p, q) falls on column(p, q) / depth(p, q), and its plane z on the row
/// levelRows(column) + (z - sourceZ) * rowsPerPlane / depth(p, q). For FDK, depth is that of a ViewMap.
struct LayeredView {
    SliceForm column, depth;
    Ladder levelRows;
    float rowsPerPlane, sourceZ;
    /// The columns that have any weight on the grid.
    int firstColumn, endColumn;
    /// Its plane in the stack.
    int index;
};

/// Views that are taken to share a source when heights are turned into labels.
struct ViewGroup {
    /// Which of x and y is q.
    int axis;
    float sourceQ, sourceZ;
    /// Among the task's views.
    int firstView, endView;
};

/// The layers across one axis.
struct Layers {
    /// Voxels along p, q and z.
    int across, along, planes;
    int thickness;
    /// The plane at which label 0 lies.
    float firstHeight;

    TOMODESK_HD int count() const { return (along + thickness - 1) / thickness; }
    TOMODESK_HD int end(int layer) const { return lesser((layer + 1) * thickness, along); }
    TOMODESK_HD float middle(int layer) const { return 0.5f * static_cast<float>(layer * thickness + end(layer) - 1); }

    /// The planes at which a group's labels lie at `q`, in the layer with this middle.
    TOMODESK_HD Ladder planesOfLabels(const ViewGroup& group, float middle, float q) const {
        const float growth = quotient(q - middle, middle - group.sourceQ);
        return {firstHeight + (firstHeight - group.sourceZ) * growth, labelStep * (1 + growth)};
    }
};

/// The rays of one column of a view, which lie in a vertical plane.
struct RaySheet {
    /// Zero on the sheet. The projector weighs a voxel by max(width - |away(p, q)|, 0) times the ray's gain.
    SliceForm away;
    float width;
    /// Of q: the p at which the sheet lies, and its depth there.
    Ladder crossings, depths;
    float levelRow;

    TOMODESK_HD RaySheet(const LayeredView& view, float column)
        : away{view.column.perP - column * view.depth.perP, view.column.perQ - column * view.depth.perQ,
               view.column.offset - column * view.depth.offset},
          width(greater(std::abs(away.perP), std::abs(away.perQ))),
          crossings{quotient(-away.offset, away.perP), quotient(-away.perQ, away.perP)},
          depths{view.depth(crossings.first, 0), view.depth.perQ + view.depth.perP * crossings.step},
          levelRow(view.levelRows(column)) {}

    TOMODESK_HD Ladder rowsOfLabels(const LayeredView& view, const Layers& layers, float middle) const {
        const float rowsPerPlane = quotient(view.rowsPerPlane, depths(middle));
        return {levelRow + (layers.firstHeight - view.sourceZ) * rowsPerPlane, labelStep * rowsPerPlane};
    }

    /// With `voxel` in mm along p, q and z.
    TOMODESK_HD float gain(const LayeredView& view, Vec3f voxel, float row) const {
        const float rise = (row - levelRow) * quotient(depths.step * away.perP, view.rowsPerPlane);
        const Vec3f step = scaled({away.perQ, away.perP, rise}, voxel * quotient(1, width * width));
#ifdef __CUDA_ARCH__
        return dot(step, step) * rsqrtf(dot(step, step));
#else
        return length(step);
#endif
    }

    /// False only if the column has no weight on the layer with this middle.
    TOMODESK_HD bool meets(const Layers& layers, float middle) const {
        const float half = 0.5f * static_cast<float>(layers.across);
        const float slant = (0.5f * static_cast<float>(layers.thickness) + 1) * std::abs(crossings.step);
        return std::abs(crossings(middle) - half) <
               half + slant + 2 + depths(middle) * std::abs(quotient(2, away.perP));
    }
};

/// FDK interpolates between rows and between labels. The projector's transpose spreads over both.
enum class LayeredUse { fdk, projector };

struct LayeredTask {
    LayeredUse use = LayeredUse::fdk;
    Shape volume, stack;
    Vec3f voxel;  ///< mm
    int thickness = 0;
    float firstHeight = 0;
    /// In the order of their groups. For the projector, no sheet is wider than 1.
    std::vector<LayeredView> views;
    /// In the order of their axes.
    std::vector<ViewGroup> groups;
    /// Over all views and voxels; the last is of |RaySheet::away.perP|.
    float leastDepth = INFINITY, mostRowsPerLabel = 0, leastSheetSlope = INFINITY;

    Layers layers(int axis) const {
        const auto columns = static_cast<int>(volume.columns), rows = static_cast<int>(volume.rows);
        return {axis == 0 ? rows : columns, axis == 0 ? columns : rows, static_cast<int>(volume.planes), thickness,
                firstHeight};
    }
    /// Along p, q and z.
    Vec3f voxelFor(int axis) const { return {voxel[1 - axis], voxel[axis], voxel.z}; }
    std::span<const LayeredView> viewsOf(const ViewGroup& group) const {
        return std::span(views).subspan(group.firstView, group.endView - group.firstView);
    }
};

}  // namespace tomodesk
