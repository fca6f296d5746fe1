#include "engine/geometry/field.hpp"

#include <algorithm>

namespace tomodesk {
namespace {

/// A pixel at the axis over one on the detector.
double shrinkage(const Geometry& geometry, const View& view) {
    if (geometry.beam == Beam::parallel) return 1;
    const Vec3 normal = cross(view.u, view.v);
    return std::abs(dot(view.source, normal) / dot(view.source - view.middle, normal));
}

/// The column whose ray meets the axis, and how far that ray moves from one column to the next.
std::pair<double, double> axisCrossing(const Geometry& geometry, const View& view) {
    constexpr int newtonSteps = 6;
    const auto offsetAt = [&](double column) {
        return PixelRay(geometry, view, column, 0.5 * (geometry.rows - 1)).offset();
    };
    double column = 0.5 * (geometry.columns - 1);
    double slope = 0;
    for (int step = 0; step < newtonSteps; ++step) {
        slope = (offsetAt(column + 0.01) - offsetAt(column - 0.01)) / 0.02;
        column -= offsetAt(column) / slope;
    }
    return {column, std::abs(slope)};
}

}  // namespace

PixelRay::PixelRay(const Geometry& geometry, const View& view, double column, double row)
    : point(geometry.pixelPosition(view, column, row)),
      direction(geometry.beam == Beam::parallel ? -view.source : point - view.source) {
    if (geometry.beam == Beam::fan) direction.z = 0;
}

double PixelRay::offset() const {
    return cross(point, direction).z / std::hypot(direction.x, direction.y);
}

Vec3 PixelRay::nearest() const {
    const Vec3 level{direction.x, direction.y, 0};
    return dot(level, level) > 0 ? point - direction * (dot(point, level) / dot(level, level)) : point;
}

DetectorAtAxis::DetectorAtAxis(const Geometry& geometry) : columns(geometry.columns), width(0), height(0) {
    constexpr double mostWander = 0.1, leastLevelShare = 0.7;
    const std::vector<Index> views = someViews(geometry.viewCount(), 64);
    const auto count = static_cast<double>(views.size());
    double pitch = 0, meanSquare = 0;
    for (const Index number : views) {
        const View& view = geometry.views[number];
        const auto [column, slope] = axisCrossing(geometry, view);
        const double shrink = shrinkage(geometry, view);
        axis += column / count;
        pitch += slope / count;
        meanSquare += column * column / count;
        width += length(view.u) * shrink / count;
        height += length(view.v) * (geometry.beam == Beam::fan ? 1 : shrink) / count;
        if (geometry.beam != Beam::parallel)
            sourceRadius = std::min(sourceRadius, std::hypot(view.source.x, view.source.y));
    }
    // The range of a sine that varies as much. Jitter's own range is set by a few views.
    const double wander = std::sqrt(8 * std::max(meanSquare - axis * axis, 0.0));
    steady = std::isfinite(axis) && wander <= mostWander * columns && pitch > leastLevelShare * width;
    if (!steady) {
        axis = 0.5 * (columns - 1);
        return;
    }
    // On a cylinder the distance is a sine, which a third of a flat detector's bend comes close to.
    bend = 1 / (sourceRadius * sourceRadius) / (geometry.detector == DetectorShape::flat ? 1 : 3);
}

double DetectorAtAxis::radiusAt(double column) const {
    const double along = std::abs(column - axis) * width;
    return along / std::sqrt(1 + bend * along * along);
}

double DetectorAtAxis::columnsTo(double radius) const {
    return radius / std::sqrt(1 - bend * radius * radius) / width;
}

bool rowsAreSlices(const Geometry& geometry) {
    const View& first = geometry.views.front();
    const double rounding = 1e-9 * length(first.v);
    return geometry.beam != Beam::cone && std::ranges::all_of(geometry.views, [&](const View& view) {
               const bool levelRays = geometry.beam == Beam::fan || std::abs(unit(view.source).z) < 1e-9;
               return levelRays && std::abs(view.u.z) < rounding && length(view.v - Vec3{0, 0, first.v.z}) < rounding &&
                      std::abs(view.middle.z - first.middle.z) < rounding;
           });
}

std::optional<double> columnOf(const Geometry& geometry, const View& view, Vec3 point) {
    const double middle = 0.5 * (geometry.columns - 1);
    Vec3 ray = geometry.beam == Beam::parallel ? view.source : point - view.source;
    if (geometry.beam == Beam::fan) ray.z = 0;
    const Vec3 facing = cross(view.u, view.v);
    if (geometry.beam != Beam::parallel && dot(ray, facing) * dot(view.middle - view.source, facing) <= 0) return {};
    if (geometry.detector == DetectorShape::flat) {
        const Vec3 normal = cross(view.v, ray);
        return middle + dot(point - view.middle, normal) / dot(view.u, normal);
    }
    const Vec3 radius = Geometry::cylinderRadius(view);
    return middle + std::atan2(dot(ray, unit(view.u)), dot(ray, unit(radius))) * length(radius) / length(view.u);
}

std::vector<Index> someViews(Index count, Index most) {
    std::vector<Index> views(std::min(count, most));
    for (Index k = 0; k < std::ssize(views); ++k) views[k] = (2 * k + 1) * count / (2 * std::ssize(views));
    return views;
}

View centredOn(const Geometry& geometry, const View& view, double column) {
    const auto at = [&](double where) { return geometry.pixelPosition(view, where, 0.5 * (geometry.rows - 1)); };
    // A cylinder has another tangent there, which is parallel to the chord around it.
    const Vec3 u =
        geometry.detector == DetectorShape::flat ? view.u : unit(at(column + 1) - at(column - 1)) * length(view.u);
    return {view.source, at(column), u, view.v};
}

Geometry withColumnsAt(const Geometry& geometry, double first, double step, Index count) {
    Geometry result = geometry;
    result.columns = count;
    for (View& view : result.views) {
        view = centredOn(geometry, view, first + 0.5 * step * (count - 1));
        view.u = view.u * step;
    }
    return result;
}

Geometry withRowsAt(const Geometry& geometry, double first, double step, Index count) {
    Geometry result = geometry;
    result.rows = count;
    for (View& view : result.views) {
        view.middle = view.middle + view.v * (first + 0.5 * step * (count - 1) - 0.5 * (geometry.rows - 1));
        view.v = view.v * step;
    }
    return result;
}

}  // namespace tomodesk
