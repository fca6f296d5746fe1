#include "engine/volume/segment/selection.hpp"

#include <algorithm>

namespace tomodesk {
namespace {

/// The columns, as real numbers, for which start + column * step passes some tests.
struct Stretch {
    double low = 0, high = 0;

    void keepBetween(double start, double step, double least, double most) {
        if (std::abs(step) < 1e-12) {
            if (start < least || start > most) high = -1;
            return;
        }
        const double first = (least - start) / step, second = (most - start) / step;
        low = std::max(low, std::min(first, second));
        high = std::min(high, std::max(first, second));
    }

    void keepWithin(Vec3 start, Vec3 step, double radius) {
        start.z = step.z = 0;
        const double pace = length(step), nearest = pace < 1e-12 ? 0 : -dot(start, step) / (pace * pace);
        const double miss = length(start + step * nearest);
        if (miss > radius) {
            high = -1;
        } else if (pace >= 1e-12) {
            const double half = std::sqrt(radius * radius - miss * miss) / pace;
            keepBetween(0, 1, nearest - half, nearest + half);
        }
    }
};

/// The original's voxels count this far past their centers. At 0.5, resampling has blended them half with the filling.
constexpr double originalMargin = 0.4;

}  // namespace

double VolumeLimit::depthInOriginal(Vec3 position) const {
    double least = INFINITY;
    if (!original) return least;
    const Vec3 index = original->indexAt(position), last = original->indexAt(original->middle()) * 2;
    for (int axis = 0; axis < 3; ++axis)
        least =
            std::min(least, (std::min(index[axis], last[axis] - index[axis]) + originalMargin) * original->voxel[axis]);
    return least;
}

double VolumeLimit::depth(Vec3 position) const {
    double least = depthInOriginal(position);
    if (box)
        for (int axis = 0; axis < 3; ++axis)
            least = std::min({least, position[axis] - box->low[axis], box->high[axis] - position[axis]});
    if (cylinder)
        least = std::min({least, cylinder->radius - length(Vec3{position.x - cylinder->x, position.y - cylinder->y, 0}),
                          position.z - cylinder->bottom, cylinder->top - position.z});
    return least;
}

Range VolumeLimit::columnsInside(const Grid& grid, Index plane, Index row) const {
    if (!limits()) return {0, grid.size.columns};
    const Vec3 start = grid.position(Vector3<Index>{0, row, plane}.as<double>()), step = grid.axes[0] * grid.voxel.x;
    // So that rounding doesn't decide about a center that lies right on the limit.
    const double slack = 1e-6 * grid.voxel.x;
    Stretch inside{0, static_cast<double>(grid.size.columns - 1)};
    if (box)
        for (int axis = 0; axis < 3; ++axis)
            inside.keepBetween(start[axis], step[axis], box->low[axis] - slack, box->high[axis] + slack);
    if (cylinder) {
        inside.keepBetween(start.z, step.z, cylinder->bottom - slack, cylinder->top + slack);
        inside.keepWithin(start - Vec3{cylinder->x, cylinder->y, 0}, step, cylinder->radius + slack);
    }
    if (original)
        for (int axis = 0; axis < 3; ++axis)
            inside.keepBetween(original->indexAt(start)[axis], original->indexStep(step)[axis], -originalMargin,
                               2 * original->indexAt(original->middle())[axis] + originalMargin);
    if (!(std::ceil(inside.low) <= inside.high)) return {};
    return {static_cast<Index>(std::ceil(inside.low)), static_cast<Index>(inside.high) + 1};
}

}  // namespace tomodesk
