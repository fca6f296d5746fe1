#include "engine/geometry/seen_heights.hpp"

#include <algorithm>

namespace tomodesk {

double fieldRadius(const DetectorAtAxis& detector) {
    return std::max(detector.radiusAt(-0.5), detector.radiusAt(detector.columns - 0.5));
}

SeenHeights SeenHeights::ofView(const Geometry& geometry, const View& view, const DetectorAtAxis& detector) {
    const double radius = fieldRadius(detector), ofTilt = radius * std::abs(unit(view.u).z);
    // Of the ray at each end of the rows: its z on the axis, and how far it leaves that within the field.
    std::array<std::pair<double, double>, 2> edges;
    for (const int end : {0, 1}) {
        const PixelRay ray(geometry, view, detector.axis, end * geometry.rows - 0.5);
        const Vec3 along = ray.direction;
        edges[end] = {ray.nearest().z, radius * std::abs(along.z) / std::hypot(along.x, along.y)};
    }
    const auto [lower, upper] = std::ranges::minmax(edges);
    return {{lower.first, upper.first},
            {lower.first + std::hypot(lower.second, ofTilt), upper.first - std::hypot(upper.second, ofTilt)}};
}

SeenHeights SeenHeights::ofScan(const Geometry& geometry) {
    const DetectorAtAxis detector(geometry);
    const std::vector<Index> views = someViews(geometry.viewCount(), 64);
    const auto count = static_cast<double>(views.size());
    SeenHeights mean;
    for (const Index view : views) {
        const SeenHeights seen = ofView(geometry, geometry.views[view], detector);
        for (const auto kind : {&SeenHeights::onAxis, &SeenHeights::everywhere}) {
            (mean.*kind).low += (seen.*kind).low / count;
            (mean.*kind).high += (seen.*kind).high / count;
        }
    }
    return mean;
}

}  // namespace tomodesk
