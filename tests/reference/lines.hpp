// The rays of a scan, in the world.
#pragma once

#include "engine/geometry/geometry.hpp"

namespace tomodesk::reference {

/// point + t * direction, for t from `from` on.
struct Line {
    Vec3 point, direction;
    double from = -INFINITY;
};

struct DetectorPosition {
    double column, row;
};

Line lineThroughPoint(Beam beam, const View& view, Vec3 point);
Line lineThroughPixel(const Geometry& geometry, const View& view, double column, double row);
/// Where the ray through `point` meets the detector.
DetectorPosition shadowOf(const Geometry& geometry, const View& view, Vec3 point);

}  // namespace tomodesk::reference
