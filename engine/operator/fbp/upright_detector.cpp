#include "engine/operator/fbp/upright_detector.hpp"

#include <algorithm>

#include "engine/operator/angles.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr Vec3 vertical{0, 0, 1};
/// FDK is the same on a detector that leans about its rows, and standing up one that leans further would distort it.
constexpr double greatestLeanToStandUp = 10 * degree;
constexpr double widestRay = 80 * degree;
/// In pixels: what is taken for rounding, and what a view may differ from the cylinder that all views share.
constexpr double roundingError = 0.01, cylinderError = 0.25;

Vec3 level(Vec3 a) {
    return {a.x, a.y, 0};
}

/// How far the detector's normal, on the source's side, is raised above the plane of rotation.
double leanOf(const View& view, const Station& station) {
    const Vec3 normal = cross(view.u, view.v);
    return std::atan(normal.z / dot(normal, station.toSource));
}

/// The plane of a view's upright detector, and where the measured pixels' rays cross it.
class UprightPlane {
public:
    UprightPlane(const Geometry& geometry, const View& view, const Station& station, bool keepLean)
        : geometry_(geometry), view_(view), across_(station.across) {
        const double lean = keepLean ? leanOf(view, station) : 0;
        facing_ = station.toSource * std::cos(lean) + vertical * std::sin(lean);
        up_ = vertical * std::cos(lean) - station.toSource * std::sin(lean);
        offset_ = geometry.detector == DetectorShape::flat
                      ? dot(view.middle, facing_)
                      : dot(view.source, facing_) - length(Geometry::cylinderRadius(view));
    }

    /// (across, up, 0) in mm, for a pixel that is counted from the detector's middle.
    Vec3 crossing(double column, double row) const {
        const Vec3 pixel =
            geometry_.pixelPosition(view_, column + 0.5 * (geometry_.columns - 1), row + 0.5 * (geometry_.rows - 1));
        Vec3 ray = geometry_.beam == Beam::parallel ? -view_.source : pixel - view_.source;
        if (geometry_.beam == Beam::fan) ray = level(ray);
        if (geometry_.beam != Beam::parallel && !(-dot(unit(ray), facing_) > std::cos(widestRay)))
            refuseForFbp(fmt::format("rays pass over {:.0f} degrees from the central ray", widestRay / degree));
        const Vec3 point = pixel + ray * ((offset_ - dot(pixel, facing_)) / dot(ray, facing_));
        return {dot(point, across_), dot(point, up_), 0};
    }

    View detector(double middleAcross, double width, double height) const {
        return {view_.source, facing_ * offset_ + across_ * middleAcross + up_ * crossing(0, 0).y, across_ * width,
                up_ * -height};
    }

private:
    const Geometry& geometry_;
    const View& view_;
    Vec3 across_, facing_, up_;
    double offset_;
};

/// A vector that is affine in the upright pixel.
struct PixelField {
    Vec3 perColumn, perRow, first;

    /// Its product with `direction`, as coefficients of (column, row, 1).
    Vec3 along(Vec3 direction) const {
        return {dot(perColumn, direction), dot(perRow, direction), dot(first, direction)};
    }
};

PixelField pixelsFrom(const Geometry& upright, const View& view, Vec3 from) {
    return {view.u, view.v, upright.pixelPosition(view, 0, 0) - from};
}

PixelField raysOf(const Geometry& upright, const View& view) {
    const PixelField rays = pixelsFrom(upright, view, view.source);
    return upright.beam == Beam::fan ? PixelField{rays.perColumn, {}, level(rays.first)} : rays;
}

/// FilterView's toColumn, toRow and toDepth in float64.
struct Mapping {
    Vec3 column, row, depth{0, 0, 1};
};

/// The coefficients of `field` in the basis (u, v, third).
Mapping coordinates(const PixelField& field, Vec3 u, Vec3 v, Vec3 third) {
    const double volume = dot(cross(u, v), third);
    return {field.along(cross(v, third) / volume), field.along(cross(third, u) / volume),
            field.along(cross(u, v) / volume)};
}

/// Exact unless the detector is both tilted and turned away from the source; then it is so to first order.
Mapping flatFanMapping(const Geometry& measured, const View& from, const Geometry& upright, const View& to) {
    const Vec3 first = measured.pixelPosition(from, 0, 0), source{to.source.x, to.source.y, to.middle.z};
    const Vec3 middle{0.5 * (upright.columns - 1), 0.5 * (upright.rows - 1), 1};
    // Rays leave the source at the height of the middle row: the other rows' rays are these, moved along z.
    Mapping map = coordinates(raysOf(upright, to), from.u, from.v, first - source);
    const double depth = dot(map.depth, middle);
    const Vec3 perRow = coordinates({{}, {}, to.v}, from.u, from.v, to.middle - source).column;
    map.column = map.column + Vec3{0, 1, -middle.y} * (perRow.z * depth);

    const double middleColumn = dot(map.column, middle) / depth;
    Vec3 column = (map.column - map.depth * middleColumn) / depth;
    column.z += middleColumn;
    map.row = (pixelsFrom(upright, to, first).along(vertical) - column * from.u.z) / from.v.z;
    return map;
}

Mapping flatMapping(const Geometry& measured, const View& from, const Geometry& upright, const View& to) {
    const Vec3 first = measured.pixelPosition(from, 0, 0);
    if (measured.beam == Beam::fan) return flatFanMapping(measured, from, upright, to);
    if (measured.beam == Beam::cone) return coordinates(raysOf(upright, to), from.u, from.v, first - from.source);
    const Mapping map = coordinates(pixelsFrom(upright, to, first), from.u, from.v, from.source);
    return {map.column, map.row};
}

double columnsPerRadian(const View& view) {
    return length(Geometry::cylinderRadius(view)) / length(view.u);
}

/// The row that a ray square to the cylinder's axis meets.
double squareRow(const Geometry& measured, const View& view) {
    return 0.5 * (measured.rows - 1) - dot(view.middle - view.source, view.v) / dot(view.v, view.v);
}

Mapping cylinderMapping(const Geometry& measured, const View& from, const Geometry& upright, const View& to,
                        const FilterLayout& layout) {
    const Vec3 radius = Geometry::cylinderRadius(from);
    const PixelField rays = raysOf(upright, to);
    Mapping map{rays.along(unit(from.u) / length(radius)), {}, rays.along(unit(radius) / length(radius))};
    const double halfFan = 0.5 * measured.columns / columnsPerRadian(from);
    double error = std::abs(columnsPerRadian(from) - layout.columnsPerRadian) * halfFan;
    if (measured.beam == Beam::fan) {
        map.row = pixelsFrom(upright, to, measured.pixelPosition(from, 0, 0)).along(vertical) / from.v.z;
        error +=
            length(level(from.v)) / length(from.u) * measured.rows + std::abs(from.u.z / from.v.z) * measured.columns;
    } else {
        const double rowsOff = squareRow(measured, from) - layout.middleRow;
        map.row = rays.along(from.v / dot(from.v, from.v)) + map.depth * rowsOff;
        error += std::abs(rowsOff) * (1 - std::cos(halfFan));
    }
    if (error > cylinderError) refuseForFbp("the cylindrical detector is tilted in a fan beam, or moves between views");
    return map;
}

/// Whether every upright pixel is a measured one, moved by the same whole numbers.
bool isShift(const Mapping& map, const Geometry& upright, bool levelRays) {
    const auto moveAt = [&](Index column, Index row) {
        const Vec3 pixel = Vector3<Index>{column, row, 1}.as<double>();
        const double depth = dot(map.depth, pixel);
        return Vec3{dot(map.column, pixel) / depth, dot(map.row, pixel) / (levelRays ? 1 : depth), 1} - pixel;
    };
    const Vec3 whole{std::round(moveAt(0, 0).x), std::round(moveAt(0, 0).y), 0};
    for (const Index column : {Index{0}, upright.columns / 2, upright.columns - 1})
        for (const Index row : {Index{0}, upright.rows - 1})
            if (!(length(moveAt(column, row) - whole) < roundingError)) return false;
    return true;
}

/// The cosine weight, and the factors of FBP's integral that belong to neither the angles nor the voxel.
void addWeights(const Geometry& upright, const View& view, const Station& station, FilterView& filter) {
    double weight = station.radius / length(view.u);
    if (upright.beam != Beam::parallel) {
        const Vec3 facing = unit(cross(view.v, view.u));
        const double toDetector = dot(view.source - view.middle, facing), toOrigin = dot(view.source, facing);
        const PixelField rays = raysOf(upright, view);
        filter.tangentAcross = rays.along(station.across / toDetector).as<float>();
        filter.tangentUp = rays.along(unit(view.v) / -toDetector).as<float>();
        weight *= toDetector / std::pow(toOrigin > 0 ? toOrigin : toDetector, 2);
    }
    filter.weight = static_cast<float>(weight);
}

}  // namespace

Geometry uprightDetector(const Geometry& measured, const Orbit& orbit) {
    const View& first = measured.views.front();
    const Station& start = orbit.stations.front();
    const bool keepLean = measured.beam == Beam::cone && std::abs(leanOf(first, start)) > greatestLeanToStandUp;
    // The measured rows run nearer to vertical than to level.
    const bool turned = std::abs(dot(unit(first.v), start.across)) > std::abs(dot(unit(first.u), start.across));
    if (turned && (measured.beam == Beam::fan || measured.detector != DetectorShape::flat))
        refuseForFbp("the detector's rows run along the axis");

    Geometry upright{measured.beam, DetectorShape::flat, measured.columns, measured.rows, {}};
    if (turned) std::swap(upright.columns, upright.rows);
    const double halfWidth = 0.5 * upright.columns;
    upright.views.reserve(measured.views.size());
    for (Index k = 0; k < measured.viewCount(); ++k) {
        const UprightPlane plane(measured, measured.views[k], orbit.stations[k], keepLean);
        const auto at = [&](double column, double row) {
            return turned ? plane.crossing(row, column) : plane.crossing(column, row);
        };
        const Vec3 left = at(-halfWidth, 0), right = at(halfWidth, 0);
        const double width = length(right - left);
        if (k == 0 && measured.detector == DetectorShape::cylindrical)
            upright.columns = static_cast<Index>(std::ceil(width / length(first.u)));
        upright.views.push_back(
            plane.detector(0.5 * (left.x + right.x), width / upright.columns, length(at(0, 0.5) - at(0, -0.5))));
    }
    return upright;
}

void planResampling(const Geometry& measured, const Orbit& orbit, FbpPlan& plan) {
    const Geometry& upright = plan.upright;
    FilterLayout& layout = plan.layout;
    const bool flat = measured.detector == DetectorShape::flat;
    layout.upright = upright.stackShape();
    layout.levelRays = measured.beam == Beam::fan;
    if (!flat) {
        layout.columnsPerRadian = static_cast<float>(columnsPerRadian(measured.views.front()));
        layout.middleColumn = 0.5f * static_cast<float>(measured.columns - 1);
        layout.middleRow = layout.levelRays ? 0 : static_cast<float>(squareRow(measured, measured.views.front()));
    }

    bool shifted = flat;
    plan.views.resize(measured.views.size());
    for (Index k = 0; k < measured.viewCount(); ++k) {
        const View &from = measured.views[k], &to = upright.views[k];
        const Mapping map =
            flat ? flatMapping(measured, from, upright, to) : cylinderMapping(measured, from, upright, to, layout);
        shifted = shifted && isShift(map, upright, layout.levelRays);
        plan.views[k] = {map.column.as<float>(), map.row.as<float>(), map.depth.as<float>()};
        addWeights(upright, to, orbit.stations[k], plan.views[k]);
    }
    layout.resampling = shifted ? Resampling::shift : flat ? Resampling::flat : Resampling::cylindrical;
    if (!shifted) return;
    for (FilterView& view : plan.views) {
        view.toColumn = {1, 0, std::round(view.toColumn.z / view.toDepth.z)};
        view.toRow = {0, 1, std::round(view.toRow.z / (layout.levelRays ? 1 : view.toDepth.z))};
        view.toDepth = {0, 0, 1};
    }
}

}  // namespace tomodesk
