#include "engine/geometry/geometry.hpp"

namespace tomodesk {

Vec3 Geometry::pixelPosition(const View& view, double column, double row) const {
    const double across = column - 0.5 * (columns - 1);
    const Vec3 rowMiddle = view.middle + view.v * (row - 0.5 * (rows - 1));
    if (detector == DetectorShape::flat) return rowMiddle + view.u * across;
    const Vec3 radius = cylinderRadius(view);
    const double perColumn = length(view.u) / length(radius), angle = across * perColumn;
    return rowMiddle + view.u * (std::sin(angle) / perColumn) - radius * (1 - std::cos(angle));
}

Vec3 Geometry::cylinderRadius(const View& view) {
    const Vec3 ray = view.middle - view.source, axis = unit(view.v);
    return ray - axis * dot(ray, axis);
}

Geometry Geometry::withViews(Range range) const {
    return {beam, detector, columns, rows, {views.begin() + range.begin, views.begin() + range.end}};
}

Geometry Geometry::everyNthView(Index first, Index step) const {
    Geometry part{beam, detector, columns, rows, {}};
    for (Index view = first; view < viewCount(); view += step) part.views.push_back(views[view]);
    return part;
}

Geometry Geometry::withRows(Range range) const {
    Geometry part{beam, detector, columns, range.size(), views};
    for (View& view : part.views) view.middle = view.middle + view.v * (0.5 * (range.begin + range.end - rows));
    return part;
}

}  // namespace tomodesk
