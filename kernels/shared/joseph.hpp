// The projector: Joseph's method, in the index space of the grid. docs/reference/projector.md gives the formula.
#pragma once

#include <span>

#include "kernels/base/block.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// A point or a direction that varies over the detector.
struct DetectorField {
    Vec3f middle, perColumn, perRow;
    Vec3f bend;  ///< towards the source; matters for a cylindrical detector alone

    TOMODESK_HD Vec3f at(float across, float down, float sag) const {
        // Spelled out, so that every kernel on every device rounds alike and picks the same axis for a ray.
        const auto along = [&](int a) {
            return std::fma(across, perColumn[a], std::fma(down, perRow[a], std::fma(sag, bend[a], middle[a])));
        };
        return {along(0), along(1), along(2)};
    }
};

/// The rays of one view: origin + t * direction for t > sourceAt, where voxel centres have whole coordinates.
/// The origin lies near the grid, which keeps float32 accurate however far away the source is.
struct RayView {
    DetectorField origin, direction;
    float sourceAt = -INFINITY;
    float radiansPerColumn = 0;  ///< 0 for a flat detector

    /// A column of pixels then sees a vertical sheet of rays.
    TOMODESK_HD bool upright() const {
        return origin.perRow.x == 0 && origin.perRow.y == 0 && direction.perRow.x == 0 && direction.perRow.y == 0;
    }
};

/// The parts of a ProjectorTask that a kernel takes by value.
struct ProjectorLayout {
    Shape volume, stack;
    Vec3f voxel;               ///< mm
    int detectorSampling = 1;  ///< a pixel is the mean of this many rays along each side
    int voxelSampling = 1;     ///< a voxel counts as this many equal voxels along each side
};

struct ProjectorTask {
    ProjectorLayout layout;
    std::span<const RayView> views;
    Precision precision = Precision::fast;
};

struct Ray {
    Vec3f origin, direction;
    float sourceAt;
};

TOMODESK_HD Ray rayThrough(const RayView& view, Shape stack, float column, float row) {
    float across = column - 0.5f * static_cast<float>(stack.columns - 1), sag = 0;
    const float down = row - 0.5f * static_cast<float>(stack.rows - 1);
    if (view.radiansPerColumn != 0) {
        const float angle = across * view.radiansPerColumn, half = std::sin(0.5f * angle);
        across = std::sin(angle) / view.radiansPerColumn;
        sag = 2 * half * half;
    }
    return {view.origin.at(across, down, sag), view.direction.at(across, down, sag), view.sourceAt};
}

/// The axis that a ray advances along fastest. The margin keeps rays at 45 degrees, which scans hit exactly, away
/// from the tie: y wins over x, and both over z.
TOMODESK_HD int dominantAxis(Vec3f direction) {
    constexpr float margin = 1.0001f;
    const float x = std::abs(direction.x), y = std::abs(direction.y), z = std::abs(direction.z);
    if (z > margin * greater(x, y)) return 2;
    return x > margin * y ? 0 : 1;
}

/// A ray crosses slice i, normal to `axis`, at start + i * step.
struct Path {
    int axis;
    Vec3f start, step;
    float stepLength;  ///< mm
};

TOMODESK_HD Path pathOf(const Ray& ray, Vec3f voxel) {
    const int axis = dominantAxis(ray.direction);
    const Vec3f step = ray.direction / ray.direction[axis];
    return {axis, ray.origin - step * ray.origin[axis], step, length(scaled(step, voxel))};
}

/// Slices first..last, none if last < first.
struct SliceSpan {
    int first, last;
};

/// A slice this far behind the source still counts, so that one through the source doesn't depend on rounding.
constexpr float sourceMargin = 1.f / 128;

/// The slices in which a path can touch a grid of `size` voxels, in front of the source.
TOMODESK_HD SliceSpan slicesCrossed(const Ray& ray, const Path& path, Vector3<int> size) {
    float low = 0, high = static_cast<float>(size[path.axis] - 1);
    for (int a = 0; a < 3; ++a) {
        if (a == path.axis) continue;
        const float below = -1 - path.start[a], above = static_cast<float>(size[a]) - path.start[a];
        if (path.step[a] != 0) {
            low = greater(low, lesser(below / path.step[a], above / path.step[a]));
            high = lesser(high, greater(below / path.step[a], above / path.step[a]));
        } else if (below >= 0 || above <= 0) {
            return {0, -1};
        }
    }
    const float source = ray.origin[path.axis] + ray.sourceAt * ray.direction[path.axis];
    if (ray.direction[path.axis] > 0)
        low = greater(low, source - sourceMargin);
    else
        high = lesser(high, source + sourceMargin);
    if (!(low <= high)) return {0, -1};
    return {static_cast<int>(std::ceil(low)), static_cast<int>(std::floor(high))};
}

/// One of a pixel's detectorSampling^2 rays, in the index space of the supersampled grid.
TOMODESK_HD Ray sampleRay(const ProjectorLayout& layout, const RayView& view, int column, int row, int sample) {
    const int n = layout.detectorSampling;
    const auto offset = [n](int k) { return (static_cast<float>(k) + 0.5f) / static_cast<float>(n) - 0.5f; };
    const Ray ray = rayThrough(view, layout.stack, column + offset(sample % n), row + offset(sample / n));
    const float fine = static_cast<float>(layout.voxelSampling), shift = 0.5f * (fine - 1);
    return {ray.origin * fine + Vec3f{shift, shift, shift}, ray.direction * fine, ray.sourceAt};
}

/// Calls visit(x, y, z, weight) for each term of a pixel's row of the matrix. With supersampling a voxel recurs.
template <class Visit>
TOMODESK_HD void forEachWeight(const ProjectorLayout& layout, const RayView& view, int column, int row, Visit visit) {
    const int fine = layout.voxelSampling, samples = layout.detectorSampling * layout.detectorSampling;
    const auto size = Vector3<Index>{layout.volume.columns, layout.volume.rows, layout.volume.planes}.as<int>() * fine;
    for (int sample = 0; sample < samples; ++sample) {
        const Ray ray = sampleRay(layout, view, column, row, sample);
        const Path path = pathOf(ray, layout.voxel / static_cast<float>(fine));
        const SliceSpan slices = slicesCrossed(ray, path, size);
        const int p = path.axis == 0 ? 1 : 0, q = path.axis == 2 ? 1 : 2;
        const float gain = path.stepLength / static_cast<float>(samples);
        for (int i = slices.first; i <= slices.last; ++i) {
            const float atP = path.start[p] + i * path.step[p], atQ = path.start[q] + i * path.step[q];
            const float floorP = std::floor(atP), floorQ = std::floor(atQ);
            for (int corner = 0; corner < 4; ++corner) {
                int j = static_cast<int>(floorP) + corner % 2, k = static_cast<int>(floorQ) + corner / 2, slice = i;
                if (j < 0 || j >= size[p] || k < 0 || k >= size[q]) continue;
                const float weight = (corner % 2 ? atP - floorP : 1 - (atP - floorP)) *
                                     (corner / 2 ? atQ - floorQ : 1 - (atQ - floorQ)) * gain;
                if (fine > 1) {
                    j /= fine;
                    k /= fine;
                    slice /= fine;
                }
                visit(path.axis == 0 ? slice : j,
                      path.axis == 0   ? j
                      : path.axis == 1 ? slice
                                       : k,
                      path.axis == 2 ? slice : k, weight);
            }
        }
    }
}

}  // namespace tomodesk
