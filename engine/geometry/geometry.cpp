#include "engine/geometry/geometry.hpp"

#include "kernels/base/errors.hpp"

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

Geometry Geometry::joined(const Geometry& other) const {
    if (other.columns != columns || other.rows != rows)
        throw InputError("views of {}x{} pixels can't be joined to views of {}x{}", other.columns, other.rows, columns,
                         rows);
    if (other.beam != beam || other.detector != detector)
        throw InputError("views with different beams or detector shapes can't be joined");
    Geometry both = *this;
    both.views.insert(both.views.end(), other.views.begin(), other.views.end());
    return both;
}

Geometry Geometry::moved(Vec3 shift, const std::array<Vec3, 3>& axes) const {
    require(beam != Beam::fan || axes[2].z * axes[2].z == 1, "fan-beam rays stay level");
    const auto turned = [&](Vec3 vector) { return axes[0] * vector.x + axes[1] * vector.y + axes[2] * vector.z; };
    Geometry other = *this;
    for (View& view : other.views)
        view = {turned(view.source) + (beam == Beam::parallel ? Vec3{} : shift), turned(view.middle) + shift,
                turned(view.u), turned(view.v)};
    return other;
}

}  // namespace tomodesk
