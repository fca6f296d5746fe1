#include "engine/geometry/voxel_space.hpp"

#include <algorithm>

#include "kernels/base/errors.hpp"
#include "kernels/shared/dual_basis.hpp"

namespace tomodesk {
namespace {

/// An affine function of a position in the world.
struct Plane {
    Vec3 normal;
    double offset = 0;

    static Plane through(Vec3 point, Vec3 normal) { return {normal, -dot(normal, point)}; }
    double operator()(Vec3 position) const { return dot(normal, position) + offset; }
    Plane operator+(Plane other) const { return {normal + other.normal, offset + other.offset}; }
    Plane operator*(double factor) const { return {normal * factor, offset * factor}; }
};

/// ViewMap, in the world and in float64.
struct WorldMap {
    Plane column, row, depth{{}, 1}, rowShift;
};

Vec3 level(Vec3 a) {
    return {a.x, a.y, 0};
}

/// The coefficients of a position, seen from `from`, in the basis (u, v, ray).
std::array<Plane, 3> coordinates(Vec3 from, Vec3 u, Vec3 v, Vec3 ray) {
    const auto [a, b, c] = dualBasis(u, v, ray);
    return {Plane::through(from, a), Plane::through(from, b), Plane::through(from, c)};
}

WorldMap worldMap(const Geometry& geometry, const View& view) {
    const Vec3 first = geometry.pixelPosition(view, 0, 0);
    if (geometry.beam == Beam::parallel) {
        const auto [column, row, along] = coordinates(first, view.u, view.v, view.source);
        return {column, row};
    }
    WorldMap map;
    if (geometry.beam == Beam::cone) {
        const auto [column, row, depth] = coordinates(view.source, view.u, view.v, first - view.source);
        map = {column, row, depth};
    } else {
        const auto [column, height, depth] =
            coordinates(view.source, level(view.u), {0, 0, 1}, level(first - view.source));
        map = {column, column * (-view.u.z / view.v.z), depth, Plane::through(first, {0, 0, 1 / view.v.z})};
    }
    const double atOrigin = map.depth.offset > 0 ? map.depth.offset : 1;
    return {map.column * (1 / atOrigin), map.row * (1 / atOrigin), map.depth * (1 / atOrigin), map.rowShift};
}

/// Rounding noise becomes a true zero, by which kernels recognize an upright detector.
Vec3f cleaned(Vec3 a) {
    const double squaredNoise = 1e-20 * dot(a, a);
    const auto kept = [&](double part) { return static_cast<float>(part * part < squaredNoise ? 0 : part); };
    return {kept(a.x), kept(a.y), kept(a.z)};
}

Affine onGrid(const Plane& plane, const Grid& grid) {
    const Vec3 perMm = grid.alongAxes(plane.normal);
    const double offset = plane(grid.origin);
    return {cleaned(scaled(perMm, grid.voxel)), static_cast<float>(std::abs(offset) < 1e-9 ? 0 : offset)};
}

/// DetectorField, in the world and in float64.
struct WorldField {
    Vec3 middle, perColumn, perRow, bend;

    WorldField plus(const WorldField& b, double t) const {
        return {middle + b.middle * t, perColumn + b.perColumn * t, perRow + b.perRow * t, bend + b.bend * t};
    }
    DetectorField onGrid(const Grid& grid, Vec3 from) const {
        const auto step = [&](Vec3 a) { return cleaned(grid.indexStep(a)); };
        return {grid.indexStep(middle - from).as<float>(), step(perColumn), step(perRow), step(bend)};
    }
};

RayView rayView(const Geometry& geometry, const View& view, const Grid& grid) {
    WorldField pixels{view.middle, view.u, view.v, {}}, direction{unit(view.source)};
    RayView rays;
    if (geometry.detector == DetectorShape::cylindrical) {
        pixels.bend = -Geometry::cylinderRadius(view);
        rays.radiansPerColumn = static_cast<float>(length(view.u) / length(pixels.bend));
    }
    if (geometry.beam != Beam::parallel) direction = pixels.plus({view.source}, -1);
    if (geometry.beam == Beam::fan)
        direction = {level(direction.middle), level(direction.perColumn), level(direction.perRow),
                     level(direction.bend)};
    // Measured level, so that every slab of a grid gets the same rays across its slices.
    const Vec3 flat = direction.middle - grid.axes[2] * dot(direction.middle, grid.axes[2]);
    const Vec3 along = length(flat) > 0.5 * length(direction.middle) ? flat : direction.middle;
    const double toGrid = dot(grid.middle() - pixels.middle, along) / dot(along, along);
    rays.origin = pixels.plus(direction, toGrid).onGrid(grid, grid.origin);
    rays.direction = direction.onGrid(grid, {});
    if (geometry.beam != Beam::parallel) rays.sourceAt = static_cast<float>(-1 - toGrid);
    return rays;
}

struct Interval {
    double low = INFINITY, high = -INFINITY;

    void add(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    void addAll() {
        add(-INFINITY);
        add(INFINITY);
    }
};

void addFlatRows(const Geometry& geometry, const View& view, const std::array<Vec3, 8>& corners, Interval& rows) {
    if (geometry.beam == Beam::fan && level(view.v) != Vec3{}) {
        // The rays of a tilted fan-beam row lie at the heights of its two ends and between them.
        for (const Vec3 corner : corners)
            for (const double column : {-1.0, static_cast<double>(geometry.columns)})
                rows.add((corner.z - geometry.pixelPosition(view, column, 0).z) / view.v.z);
        return;
    }
    const WorldMap map = worldMap(geometry, view);
    for (const Vec3 corner : corners) {
        if (map.depth(corner) > 0)
            rows.add(map.row(corner) / map.depth(corner) + map.rowShift(corner));
        else
            rows.addAll();
    }
}

/// A row on a cylinder is a height over a distance from its axis, so their extremes bound it.
void addCylinderRows(const Geometry& geometry, const View& view, const std::array<Vec3, 8>& corners, Interval& rows) {
    const Vec3 radius = Geometry::cylinderRadius(view), axis = unit(view.v);
    Interval height, distance;
    for (const Vec3 corner : corners) {
        const Vec3 ray = corner - view.source;
        height.add(dot(ray, axis));
        distance.add(dot(ray, unit(radius)));
        distance.add(length(cross(ray, axis)));
    }
    if (distance.low <= 0 || (geometry.beam == Beam::fan && level(view.v) != Vec3{})) return rows.addAll();
    const double firstRow = dot(geometry.pixelPosition(view, 0, 0) - view.source, axis);
    for (const double h : {height.low, height.high})
        for (const double d : {distance.low, distance.high})
            rows.add(((geometry.beam == Beam::fan ? h : h * length(radius) / d) - firstRow) / length(view.v));
}

}  // namespace

std::vector<ViewMap> viewMaps(const Geometry& geometry, const Grid& grid) {
    require(geometry.detector == DetectorShape::flat, "the detector is flat");
    std::vector<ViewMap> maps;
    maps.reserve(geometry.views.size());
    for (const View& view : geometry.views) {
        require(geometry.beam != Beam::fan || level(view.v) == Vec3{}, "a fan beam's columns are vertical");
        const WorldMap map = worldMap(geometry, view);
        maps.push_back(
            {onGrid(map.column, grid), onGrid(map.row, grid), onGrid(map.depth, grid), onGrid(map.rowShift, grid)});
    }
    return maps;
}

Cylinder cylinderOn(double radius, const Grid& grid) {
    return {onGrid({{1 / radius, 0, 0}}, grid), onGrid({{0, 1 / radius, 0}}, grid)};
}

std::vector<RayView> rayViews(const Geometry& geometry, const Grid& grid) {
    std::vector<RayView> rays;
    rays.reserve(geometry.views.size());
    for (const View& view : geometry.views) rays.push_back(rayView(geometry, view, grid));
    return rays;
}

Range rowsUnder(const Geometry& geometry, const Grid& grid, double margin) {
    const auto corners = grid.corners(margin);
    Interval rows;
    for (const View& view : geometry.views)
        (geometry.detector == DetectorShape::flat ? addFlatRows : addCylinderRows)(geometry, view, corners, rows);
    // A position within rounding of a row needs that row alone.
    constexpr double rounding = 1e-6;
    const auto inside = [&](double row) { return static_cast<Index>(std::clamp<double>(row, 0, geometry.rows)); };
    const Range range{inside(std::floor(rows.low + rounding)), inside(std::ceil(rows.high - rounding) + 1)};
    return range.empty() ? Range{} : range;
}

}  // namespace tomodesk
