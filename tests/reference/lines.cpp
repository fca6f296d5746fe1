#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

Vec3 squareTo(Vec3 axis, Vec3 a) {
    return a - axis * (dot(a, axis) / dot(axis, axis));
}

}  // namespace

Line lineThroughPoint(Beam beam, const View& view, Vec3 point) {
    if (beam == Beam::parallel) return {point, view.source};
    const Vec3 source{view.source.x, view.source.y, beam == Beam::fan ? point.z : view.source.z};
    return {source, point - source, 0};
}

Line lineThroughPixel(const Geometry& geometry, const View& view, double column, double row) {
    column -= (geometry.columns - 1) / 2.0;
    row -= (geometry.rows - 1) / 2.0;
    if (geometry.detector == DetectorShape::flat)
        return lineThroughPoint(geometry.beam, view, view.middle + view.u * column + view.v * row);
    const Vec3 spoke = squareTo(view.v, view.middle - view.source), hub = view.middle - spoke + view.v * row;
    const double radius = length(spoke), angle = column * length(view.u) / radius;
    return lineThroughPoint(geometry.beam, view,
                            hub + spoke * std::cos(angle) + unit(view.u) * (radius * std::sin(angle)));
}

DetectorPosition shadowOf(const Geometry& geometry, const View& view, Vec3 point) {
    const Line line = lineThroughPoint(geometry.beam, view, point);
    const double middleColumn = (geometry.columns - 1) / 2.0, middleRow = (geometry.rows - 1) / 2.0;
    if (geometry.detector == DetectorShape::flat) {
        const Vec3 offset = line.point - view.middle;
        const double volume = dot(cross(view.u, view.v), line.direction);
        return {middleColumn + dot(cross(offset, view.v), line.direction) / volume,
                middleRow + dot(cross(view.u, offset), line.direction) / volume};
    }
    const Vec3 spoke = squareTo(view.v, view.middle - view.source);
    const Vec3 hit = line.point + line.direction * (length(spoke) / length(squareTo(view.v, line.direction)));
    const double angle = std::atan2(dot(line.direction, unit(view.u)), dot(line.direction, unit(spoke)));
    return {middleColumn + angle * length(spoke) / length(view.u),
            middleRow + dot(hit - view.middle, view.v) / dot(view.v, view.v)};
}

}  // namespace tomodesk::reference
