#include <algorithm>

#include "kernels/cuda/projector/projector.hpp"

namespace tomodesk::cuda {
namespace {

/// The rays through the outer corners of the detector: top left, top right, bottom left, bottom right.
std::array<Ray, 4> cornerRays(const RayView& view, Shape stack) {
    const float right = stack.columns - 0.5f, bottom = stack.rows - 0.5f;
    return {rayThrough(view, stack, -0.5f, -0.5f), rayThrough(view, stack, right, -0.5f),
            rayThrough(view, stack, -0.5f, bottom), rayThrough(view, stack, right, bottom)};
}

Vec3f level(Vec3f a) {
    return {a.x, a.y, 0};
}

/// Narrower than a quarter turn, the rays of a view that advance along one axis are neighbours.
bool fanIsNarrow(const RayView& view, Shape stack, const std::array<Ray, 4>& corners) {
    const Vec3f left = level(corners[0].direction), right = level(corners[1].direction);
    return view.radiansPerColumn * stack.columns < 1.5f && dot(left, right) > 0.1f * length(left) * length(right);
}

/// True if no ray of the view comes near to advancing along z.
bool staysLevel(const RayView& view, Shape stack, const std::array<Ray, 4>& corners) {
    // Every ray's direction is a mean of the corners', or longer on a cylinder; and max(|x|, |y|) >= length / sqrt(2).
    const Vec3f ahead = unit(level(view.direction.middle));
    float rise = 0, run = INFINITY;
    for (const Ray& ray : corners) {
        rise = std::max(rise, std::abs(ray.direction.z));
        run = std::min(run, dot(ray.direction, ahead));
    }
    // A view straight along z has no level direction.
    return std::isfinite(run) && view.radiansPerColumn * stack.columns < 3 &&
           rise + std::abs(view.direction.bend.z) < 0.7f * run;
}

bool gridIsAhead(const std::array<Ray, 4>& corners, Shape volume) {
    for (const Ray& ray : {corners[0], corners[1]}) {
        if (std::isinf(ray.sourceAt)) return true;
        const Vec3f source = ray.origin + ray.direction * ray.sourceAt;
        for (const float x : {-1.f, static_cast<float>(volume.columns)})
            for (const float y : {-1.f, static_cast<float>(volume.rows)})
                if (dot(level(Vec3f{x, y, 0} - source), ray.direction) <= 0) return false;
    }
    return true;
}

bool suitsSheets(const ProjectorLayout& layout, const RayView& view) {
    const auto corners = cornerRays(view, layout.stack);
    return view.upright() && fanIsNarrow(view, layout.stack, corners) && staysLevel(view, layout.stack, corners) &&
           gridIsAhead(corners, layout.volume);
}

bool suitsTensorCores(const RayView& view, const RayView& first) {
    const DetectorField &origin = view.origin, &direction = view.direction;
    const bool parallel = std::isinf(view.sourceAt) && view.radiansPerColumn == 0 && direction.perColumn == Vec3f{} &&
                          direction.perRow == Vec3f{};
    return parallel && view.upright() && direction.middle.z == 0 && origin.perColumn.z == 0 &&
           origin.middle.z == first.origin.middle.z && origin.perRow.z == first.origin.perRow.z;
}

}  // namespace

ProjectorPath choosePath(const ProjectorTask& task) {
    // Both tuned paths spread slices over a warp's lanes.
    constexpr Index leastForTensorCores = 2, leastForSheets = 8;
    const ProjectorLayout& layout = task.layout;
    if (layout.detectorSampling > 1 || layout.voxelSampling > 1) return ProjectorPath::rays;
    const Index thickness = std::min(layout.volume.planes, layout.stack.rows);
    if (task.precision == Precision::fast && thickness >= leastForTensorCores &&
        std::ranges::all_of(task.views, [&](const RayView& view) { return suitsTensorCores(view, task.views[0]); }))
        return ProjectorPath::tensorCores;
    if (thickness >= leastForSheets &&
        std::ranges::all_of(task.views, [&](const RayView& view) { return suitsSheets(layout, view); }))
        return ProjectorPath::sheets;
    return ProjectorPath::rays;
}

Extremes extremesOf(const ProjectorTask& task) {
    Extremes found;
    const Shape size = task.layout.volume, stack = task.layout.stack;
    for (const RayView& view : task.views) {
        const Ray ray = rayThrough(view, stack, 0.5f * (stack.columns - 1), 0.5f * (stack.rows - 1));
        const float squared = ray.direction.x * ray.direction.x + ray.direction.y * ray.direction.y;
        for (const Index x : {Index{0}, size.columns - 1})
            for (const Index y : {Index{0}, size.rows - 1}) {
                const float along =
                    ((x - ray.origin.x) * ray.direction.x + (y - ray.origin.y) * ray.direction.y) / squared;
                const Vec3f across = view.origin.perColumn + view.direction.perColumn * along;
                const float step = 1 / std::abs(view.origin.perRow.z + along * view.direction.perRow.z);
                found.leastStep = std::min(found.leastStep, step);
                found.mostStep = std::max(found.mostStep, step);
                found.columnsPerVoxel = std::max(found.columnsPerVoxel, 1 / std::hypot(across.x, across.y));
            }
    }
    return found;
}

bool mayAdvanceAlong(const ProjectorTask& task, int axis) {
    return std::ranges::any_of(task.views, [&](const RayView& view) {
        const auto corners = cornerRays(view, task.layout.stack);
        if (axis == 2 && staysLevel(view, task.layout.stack, corners)) return false;
        const Vec3f directions[]{corners[0].direction, corners[1].direction, corners[2].direction,
                                 corners[3].direction};
        return view.radiansPerColumn != 0 || !anotherAxisLeads(directions, axis);
    });
}

}  // namespace tomodesk::cuda
