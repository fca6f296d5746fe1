#include "kernels/cuda/projector/point_projection.hpp"

#include "kernels/shared/dual_basis.hpp"

namespace tomodesk::cuda {
namespace {

/// The coefficients of a point, seen from `from`, in a basis.
std::array<Affine, 3> coordinates(Vec3 from, Vec3 first, Vec3 second, Vec3 third) {
    const auto along = [&](Vec3 normal) { return Affine{normal.as<float>(), static_cast<float>(-dot(normal, from))}; };
    const auto [a, b, c] = dualBasis(first, second, third);
    return {along(a), along(b), along(c)};
}

PointProjection guess(const RayView& view, Shape stack) {
    const DetectorField &origin = view.origin, &direction = view.direction;
    const auto precise = [](Vec3f a) { return a.as<double>(); };
    const float halfWidth = 0.5f * static_cast<float>(stack.columns), radians = view.radiansPerColumn;
    if (std::isinf(view.sourceAt)) {
        const auto [across, down, along] = coordinates(precise(origin.middle), precise(origin.perColumn),
                                                       precise(origin.perRow), precise(direction.middle));
        return {.across = across, .down = down, .widest = halfWidth};
    }
    const bool rowsDiverge = direction.perRow != Vec3f{};
    const auto [across, down, depth] = coordinates(precise(origin.middle) + precise(direction.middle) * view.sourceAt,
                                                   precise(direction.perColumn) / (radians == 0 ? 1 : radians),
                                                   precise(rowsDiverge ? direction.perRow : origin.perRow),
                                                   precise(radians == 0 ? direction.middle : -direction.bend));
    const float rowShift = rowsDiverge ? -dot(down.slope, direction.middle) : 0;
    return {
        across, down, depth, radians, rowShift, rowsDiverge, radians == 0 ? halfWidth : std::tan(radians * halfWidth)};
}

}  // namespace

std::optional<PointProjection> pointProjectionOf(const RayView& view, Shape stack) {
    const PointProjection pointProjection = guess(view, stack);
    for (const float across : {-0.5f * stack.columns, 0.f, 0.5f * stack.columns})
        for (const float down : {-0.5f * stack.rows, 0.5f * stack.rows}) {
            const Ray ray =
                rayThrough(view, stack, across + 0.5f * (stack.columns - 1), down + 0.5f * (stack.rows - 1));
            const float error = std::abs(pointProjection.column(ray.origin) - across) +
                                std::abs(pointProjection.row(ray.origin) - down);
            if (!(pointProjection.depth(ray.origin) > 0 && error < 0.5f * pointProjectionError)) return std::nullopt;
        }
    return pointProjection;
}

}  // namespace tomodesk::cuda
