#include "kernels/shared/point_projection.hpp"

#include "kernels/shared/dual_basis.hpp"

namespace tomodesk {
namespace {

/// The coefficients of a point, seen from `from`, in a basis.
std::array<Affine, 3> coordinates(Vec3 from, Vec3 first, Vec3 second, Vec3 third) {
    const auto along = [&](Vec3 normal) { return Affine{normal.as<float>(), static_cast<float>(-dot(normal, from))}; };
    const auto [a, b, c] = dualBasis(first, second, third);
    return {along(a), along(b), along(c)};
}

Vec3 precise(Vec3f a) {
    return a.as<double>();
}

double multipleOf(Vec3 a, Vec3 step) {
    return dot(a, step) / dot(step, step);
}

}  // namespace

PointProjection PointProjection::guess(const RayView& view, Shape stack) {
    const DetectorField &origin = view.origin, &direction = view.direction;
    const float halfWidth = 0.5f * static_cast<float>(stack.columns), radians = view.radiansPerColumn;
    if (std::isinf(view.sourceAt)) {
        const auto [across, down, along] = coordinates(precise(origin.middle), precise(origin.perColumn),
                                                       precise(origin.perRow), precise(direction.middle));
        return {.across = across, .down = down, .widest = halfWidth};
    }
    const auto atSource = [&](Vec3f DetectorField::* part) {
        return precise(origin.*part) + precise(direction.*part) * view.sourceAt;
    };
    // Each row of a fan has a source of its own.
    const Vec3 sourcePerRow = atSource(&DetectorField::perRow), perColumn = precise(direction.perColumn);
    const bool rowsDiverge = length(sourcePerRow) <= 1e-3 * length(origin.perRow);
    const double sidewaysPerRow = rowsDiverge ? 0 : multipleOf(precise(direction.perRow), perColumn);
    const double downPerColumn = rowsDiverge ? 0 : multipleOf(atSource(&DetectorField::perColumn), sourcePerRow);
    const double determinant = 1 - sidewaysPerRow * downPerColumn;
    const auto [across, down, depth] =
        coordinates(atSource(&DetectorField::middle), perColumn * (determinant / (radians == 0 ? 1 : radians)),
                    rowsDiverge ? precise(direction.perRow) : sourcePerRow * determinant,
                    precise(radians == 0 ? direction.middle : -direction.bend));
    const double widest = radians == 0 ? (halfWidth + 0.5 * stack.rows * std::abs(sidewaysPerRow)) / determinant
                                       : std::tan(radians * halfWidth);
    return {.across = across,
            .down = down,
            .depth = depth,
            .radiansPerColumn = radians,
            .rowShift = rowsDiverge ? -dot(down.slope, direction.middle) : 0,
            .rowsDiverge = rowsDiverge,
            .widest = static_cast<float>(std::abs(widest)),
            .sidewaysPerRow = static_cast<float>(sidewaysPerRow),
            .downPerColumn = static_cast<float>(downPerColumn)};
}

std::optional<PointProjection> PointProjection::of(const RayView& view, Shape stack) {
    const PointProjection guessed = guess(view, stack);
    const auto misses = [&](Vec3f point, float column, float row) {
        const float sideways = guessed.sidewaysAt(point), downwards = guessed.downwardsAt(point);
        const float error = std::abs(sideways - guessed.sidewaysPerRow * downwards - column) +
                            std::abs(downwards - guessed.downPerColumn * sideways - row);
        return !(guessed.depth(point) > 0 && error < 0.5f * greatestError);
    };
    for (const float column : {-0.5f * stack.columns, 0.f, 0.5f * stack.columns})
        for (const float row : {-0.5f * stack.rows, 0.5f * stack.rows}) {
            const Ray ray = rayThrough(view, stack, column + 0.5f * (stack.columns - 1), row + 0.5f * (stack.rows - 1));
            if (misses(ray.origin, column, row)) return std::nullopt;
        }
    return guessed;
}

}  // namespace tomodesk
