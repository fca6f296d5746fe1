#include "engine/operator/orbit.hpp"

#include <algorithm>
#include <numeric>

#include "engine/geometry/keys.hpp"
#include "engine/operator/angles.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr double steepestRays = 85 * degree, elevationSpread = 4 * degree;
/// Shares of the orbit's radius, and of the detector's height at the axis.
constexpr double radiusSpread = 0.1, heightSpread = 0.25;

double spread(const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    return most - least;
}

double mean(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Vec3 middleRay(const Geometry& geometry, const View& view) {
    if (geometry.beam == Beam::parallel) return -view.source;
    const Vec3 ray = view.middle - view.source;
    return {ray.x, ray.y, geometry.beam == Beam::fan ? 0 : ray.z};
}

Station stationOf(const Geometry& geometry, const View& view, Index number) {
    const Vec3 source = geometry.beam == Beam::parallel ? unit(view.source) : view.source;
    const double radius = std::hypot(source.x, source.y);
    const Vec3 toSource = Vec3{source.x, source.y, 0} / radius, ray = unit(middleRay(geometry, view));
    if (!(-dot(ray, toSource) > std::cos(steepestRays)))
        refuseForFbp(fmt::format("the rays of view {} run along the axis, or pass far from it (check {})", number,
                                 keys::center));
    if (!(std::abs(dot(unit(cross(view.u, view.v)), ray)) > std::cos(steepestRays)))
        refuseForFbp(fmt::format("the detector of view {} is edge-on to its rays", number));
    return {std::atan2(toSource.x, -toSource.y), toSource, {-toSource.y, toSource.x, 0}, radius};
}

void checkSpread(double elevations) {
    if (elevations > elevationSpread)
        refuseForFbp(fmt::format("their angles to it differ by {:.3g} degrees", elevations / degree));
}

}  // namespace

void refuseForFbp(const std::string& reason) {
    throw InputError(
        "fbp needs views on a circle or a helix about the z axis, but {}. Use the algorithm cgls or sirt, which "
        "take any geometry",
        reason);
}

Orbit orbitOf(const Geometry& geometry) {
    require(geometry.stackShape().count() > 0, "the scan is not empty");
    if (geometry.beam == Beam::parallel && geometry.detector != DetectorShape::flat)
        throw OptionError(keys::detectorShape, "cylindrical needs {} fan or cone, but the beam is parallel",
                          keys::beam);
    Orbit orbit;
    std::vector<double> radii, elevations, sourceElevations, heights, detectorHeights;
    for (const View& view : geometry.views) {
        const Station station = stationOf(geometry, view, std::ssize(orbit.stations));
        const Vec3 ray = middleRay(geometry, view);
        const double advance = -dot(ray, station.toSource), slope = ray.z / advance;
        const double toAxis = geometry.beam == Beam::parallel ? 1 : station.radius / advance;
        const double levelRowHeight = std::abs(view.u.z) * geometry.columns + length(view.v) * geometry.rows;
        orbit.stations.push_back(station);
        radii.push_back(station.radius);
        elevations.push_back(-std::atan(slope));
        sourceElevations.push_back(geometry.beam == Beam::cone ? std::atan2(view.source.z, station.radius)
                                                               : elevations.back());
        heights.push_back(view.middle.z + slope * dot(view.middle, station.toSource));
        orbit.stations.back().height = heights.back();
        detectorHeights.push_back(levelRowHeight * (geometry.beam == Beam::fan ? 1 : toAxis));
    }
    orbit.travel = spread(heights);
    orbit.wobble = std::max(heightSpread, 1.0 / geometry.rows) * mean(detectorHeights);
    orbit.sourceSpread = spread(sourceElevations);
    if (orbit.travel > orbit.wobble) checkSpread(spread(elevations));
    if (spread(radii) > radiusSpread * mean(radii))
        refuseForFbp(fmt::format("their distances from it differ by {:.0f}%", 100 * spread(radii) / mean(radii)));
    orbit.elevation = mean(elevations);
    return orbit;
}

void checkIsCircle(const Orbit& orbit) {
    if (orbit.travel > orbit.wobble)
        refuseForFbp(fmt::format("they both jump along it and move {:.4g} mm between two jumps", orbit.travel));
    checkSpread(orbit.sourceSpread);
}

}  // namespace tomodesk
