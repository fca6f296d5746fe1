// Which rays a block of brick_walk.cuh takes. A layer is 32 slices, and its middle plane is cut into rectangles
// called cores. A ray belongs to the core in which it crosses that plane.
#pragma once

#include "kernels/cuda/axis_passes.cuh"
#include "kernels/cuda/intrinsics.cuh"
#include "kernels/shared/point_projection.hpp"

namespace tomodesk::cuda::brick {

constexpr int slices = 32, views = 32;
/// From the middle plane to a layer's outer slices. No ray moves further sideways than that on its way there.
constexpr float halfDepth = 0.5f * (slices - 1);

/// Places in a slice are (across, up).
struct Core {
    int axis;
    float middle;
    float2 low, high;

    __device__ float2 inSlice(Vec3f a) const { return {axis == 0 ? a.y : a.x, axis == 2 ? a.y : a.z}; }
    __device__ bool holds(float2 at) const {
        return (at.x >= low.x) & (at.x < high.x) & (at.y >= low.y) & (at.y < high.y);
    }
    /// Moved outwards, to allow for rounding.
    __device__ Vec3f corner(int index) const {
        const float across = index % 2 ? high.x + 0.02f : low.x - 0.02f,
                    up = index / 2 ? high.y + 0.02f : low.y - 0.02f;
        return axis == 0   ? Vec3f{middle, across, up}
               : axis == 1 ? Vec3f{across, middle, up}
                           : Vec3f{across, up, middle};
    }
};

/// For a core that isn't wholly in front of the source. A ray can cross the middle plane before it starts.
__device__ inline bool isOutOfView(const PointProjection& pointProjection, const Core& core) {
    const auto farBelowZero = [&](float ofDepth, float ofAcross) {
        const Affine side{pointProjection.depth.slope * ofDepth + pointProjection.across.slope * ofAcross,
                          pointProjection.depth.offset * ofDepth + pointProjection.across.offset * ofAcross};
        Extent values;
        for (int k = 0; k < 4; ++k) values.add(side(core.corner(k)));
        return values.high < -(halfDepth + 1) * (fabsf(side.slope.x) + fabsf(side.slope.y) + fabsf(side.slope.z));
    };
    return farBelowZero(1, 0) || farBelowZero(pointProjection.widest, 1) || farBelowZero(pointProjection.widest, -1);
}

/// They include all whose rays belong to the core.
__device__ inline PixelWindow pixelsOver(const PointProjection& pointProjection, const Core& core, Shape stack) {
    const std::array corners{core.corner(0), core.corner(1), core.corner(2), core.corner(3)};
    if (const auto pixels = pointProjection.pixelsOver(corners, stack)) return *pixels;
    if (isOutOfView(pointProjection, core)) return {};
    return {0, 0, static_cast<int>(stack.columns), static_cast<int>(stack.rows)};
}

/// How far rays move from one slice to the next.
struct Slopes {
    Extent across, up;
};

/// A view's PixelWindow. Those of all views are numbered in one list.
struct alignas(16) ListedPixels {
    float* first;
    unsigned columns, perColumns;  ///< the second has 32 bits of fraction
    float across, down;            ///< of the first, from the middle of the detector
    float sourceAt, radiansPerColumn;
};

/// One coordinate of a DetectorField.
struct alignas(16) Coordinate {
    float middle, perColumn, perRow, bend;

    static __device__ Coordinate of(const DetectorField& field, int axis) {
        return {field.middle[axis], field.perColumn[axis], field.perRow[axis], field.bend[axis]};
    }
    __device__ float at(float across, float down, float sag) const {
        return fmaf(across, perColumn, fmaf(down, perRow, fmaf(sag, bend, middle)));
    }
};

struct Plan {
    /// Directions are (x, y, z), and origins are (ahead of the middle plane, across, up).
    Coordinate directions[views][3], origins[views][3];
    ListedPixels pixels[views];
    Slopes slopes[views];
    int firstPixel[views + 1];
};

/// For one warp, whose lanes each take a view.
__device__ inline void makePlan(Plan& plan, const Core& core, const Pass& pass, const PointProjection* pointProjections,
                                int firstView, int endView) {
    const int lane = threadIdx.x, view = min(firstView + lane, endView - 1);
    const Shape stack = pass.layout.stack;
    const RayView own = pass.views[view];
    const PixelWindow pixels = pixelsOver(pointProjections[view], core, stack);
    Vec3f corners[4];
    Slopes slopes;
    for (int k = 0; k < 4; ++k) {
        const int column = pixels.column + k % 2 * (pixels.columns - 1), row = pixels.row + k / 2 * (pixels.rows - 1);
        corners[k] = rayThrough(own, stack, column, row).direction;
        const float2 slope = core.inSlice(corners[k] * reciprocal(corners[k][core.axis]));
        slopes.across.add(fminf(fmaxf(slope.x, -1), 1));
        slopes.up.add(fminf(fmaxf(slope.y, -1), 1));
    }
    const bool none =
        firstView + lane >= endView || (own.radiansPerColumn == 0 && anotherAxisLeads(corners, core.axis));
    const int count = none ? 0 : pixels.columns * pixels.rows;
    int end = count;
    for (int back = 1; back < views; back *= 2)
        if (const int before = __shfl_up_sync(allLanes, end, back); lane >= back) end += before;
    const int axes[]{core.axis, core.axis == 0 ? 1 : 0, core.axis == 2 ? 1 : 2};
    for (int k = 0; k < 3; ++k) {
        plan.directions[lane][k] = Coordinate::of(own.direction, k);
        plan.origins[lane][k] = Coordinate::of(own.origin, axes[k]);
    }
    plan.origins[lane][0].middle -= core.middle;
    plan.pixels[lane] = {pass.stack.row(view, pixels.row) + pixels.column,
                         static_cast<unsigned>(pixels.columns),
                         UINT32_MAX / max(pixels.columns, 1),
                         pixels.column - 0.5f * (stack.columns - 1),
                         pixels.row - middleRow(stack),
                         own.sourceAt,
                         own.radiansPerColumn};
    plan.slopes[lane] = count > 0 ? slopes : Slopes{};
    plan.firstPixel[lane + 1] = end;
    if (lane == 0) plan.firstPixel[0] = 0;
}

/// Consecutive views whose rays run alike.
struct Bundle {
    int endView;
    float2 slope;
};

/// Takes views from `first` on while their slopes are within `leeway` of one slope, and at least one view.
__device__ inline Bundle bundleFrom(const Plan& plan, int first, float2 leeway) {
    const int lane = threadIdx.x % 32;
    Slopes slopes = lane < first ? Slopes{} : plan.slopes[lane];
    for (int back = 1; back < views; back *= 2)
        for (Extent* each : {&slopes.across, &slopes.up})
            each->add(Extent{__shfl_up_sync(allLanes, each->low, back), __shfl_up_sync(allLanes, each->high, back)});
    const auto fits = [](Extent found, float most) { return found.high - found.low <= 1.98f * most; };
    const int end =
        max(__popc(__ballot_sync(allLanes, fits(slopes.across, leeway.x) && fits(slopes.up, leeway.y))), first + 1);
    const auto middle = [&](Extent found) { return __shfl_sync(allLanes, 0.5f * (found.low + found.high), end - 1); };
    return {end, {middle(slopes.across), middle(slopes.up)}};
}

struct Pixel {
    int view;
    unsigned column, row;  ///< from the view's first listed pixel
    float* value;
};

/// `view` must not be past that of the pixel.
__device__ inline Pixel pixelAt(const Plan& plan, int view, int index, unsigned rowLength) {
    while (index >= plan.firstPixel[view + 1]) ++view;
    const ListedPixels& pixels = plan.pixels[view];
    const unsigned own = index - plan.firstPixel[view];
    unsigned row = __umulhi(own, pixels.perColumns), column = own - row * pixels.columns;
    if (column >= pixels.columns) {
        column -= pixels.columns;
        ++row;
    }
    float* value = pixels.first + (row * rowLength + column);
    __builtin_assume(__isGlobal(value));
    return {view, column, row, value};
}

/// A ray at the middle plane of a layer.
struct Crossing {
    float2 place, slope;
    bool belongs;      ///< to the core
    float lead, sign;  ///< the source lies `lead` slices before the plane; the sign is of the way through the slices
};

__device__ __noinline__ inline float2 onCylinder(float across, float radiansPerColumn) {
    const float angle = across * radiansPerColumn, half = sinf(0.5f * angle);
    return {sinf(angle) / radiansPerColumn, 2 * half * half};
}

/// rayThrough and pathOf, in fewer instructions.
__device__ inline Crossing crossingOf(const Plan& plan, const Core& core, Pixel pixel) {
    const ListedPixels& pixels = plan.pixels[pixel.view];
    float2 across{pixels.across + pixel.column, 0};
    if (pixels.radiansPerColumn != 0) across = onCylinder(across.x, pixels.radiansPerColumn);
    const auto at = [&, down = pixels.down + pixel.row](const Coordinate(&field)[3]) {
        return Vec3f{field[0].at(across.x, down, across.y), field[1].at(across.x, down, across.y),
                     field[2].at(across.x, down, across.y)};
    };
    const Vec3f direction = at(plan.directions[pixel.view]), origin = at(plan.origins[pixel.view]);
    const float ahead = direction[core.axis], sign = copysignf(1, ahead);
    const float2 slope = core.inSlice(direction * reciprocal(ahead));
    const float2 place{fmaf(-origin.x, slope.x, origin.y), fmaf(-origin.x, slope.y, origin.z)};
    return {place, slope, dominantAxis(direction) == core.axis && core.holds(place),
            -sign * fmaf(pixels.sourceAt, ahead, origin.x), sign};
}

}  // namespace tomodesk::cuda::brick
