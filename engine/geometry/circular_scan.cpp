#include "engine/geometry/circular_scan.hpp"

#include <algorithm>
#include <numbers>

namespace tomodesk {
namespace {

double radians(double degrees) {
    return degrees * std::numbers::pi / 180;
}

View viewAt(const CircularScan& scan, double angle) {
    const double t = radians(angle), tilt = radians(scan.tilt), lean = radians(scan.axisTilt);
    const Vec3 level{std::sin(t), -std::cos(t), 0}, across{std::cos(t), std::sin(t), 0}, z{0, 0, 1};
    const Vec3 toSource = level * std::cos(lean) + z * std::sin(lean), up = z * std::cos(lean) - level * std::sin(lean);
    // A fan-beam row is a slice, as thick as a pixel is high at the axis.
    const double rowPitch = scan.pixelHeight / (scan.beam == Beam::fan ? scan.magnification() : 1);
    const Vec3 sideways = across * std::cos(radians(scan.slant)) - toSource * std::sin(radians(scan.slant));
    const Vec3 u = (sideways * std::cos(tilt) + up * std::sin(tilt)) * scan.pixelWidth;
    const Vec3 v = (sideways * std::sin(tilt) - up * std::cos(tilt)) * rowPitch;
    const double columnsOff = scan.center ? 0.5 * (scan.columns - 1) - *scan.center : 0;
    const Vec3 rowShift = v * (scan.centerRow ? 0.5 * (scan.rows - 1) - *scan.centerRow : 0);
    if (scan.beam == Beam::parallel) return {toSource, u * columnsOff + rowShift, u, v};

    const Vec3 source = toSource * scan.sourceAxis, radius = toSource * -scan.sourceDetector;
    if (scan.detector == DetectorShape::flat) return {source, source + radius + u * columnsOff + rowShift, u, v};
    const double perColumn = scan.pixelWidth / scan.sourceDetector, turn = columnsOff * perColumn;
    return {source, source + radius * std::cos(turn) + u * (std::sin(turn) / perColumn) + rowShift,
            u * std::cos(turn) - radius * (std::sin(turn) * perColumn), v};
}

}  // namespace

Geometry CircularScan::geometry() const {
    Geometry result{beam, detector, columns, rows, {}};
    if (angles.empty()) return result;
    const auto [least, most] = std::ranges::minmax(angles);
    result.views.reserve(angles.size());
    for (const double angle : angles) {
        View view = viewAt(*this, angle);
        const double height = helicalPitch * (angle - 0.5 * (least + most)) / 360;
        view.middle.z += height;
        if (beam != Beam::parallel) view.source.z += height;
        result.views.push_back(view);
    }
    return result;
}

}  // namespace tomodesk
