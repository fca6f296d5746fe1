#include "tests/reference/scans.hpp"

#include <numbers>
#include <random>

namespace tomodesk::reference {

std::vector<double> evenAngles(Index count, double arc, double start) {
    std::vector<double> angles(count);
    for (Index k = 0; k < count; ++k) angles[k] = start + arc * k / count;
    return angles;
}

Geometry scanOf(Beam beam, Shape stack, const std::function<void(CircularScan&)>& change) {
    CircularScan scan{.beam = beam, .columns = stack.columns, .rows = stack.rows};
    scan.angles = evenAngles(stack.planes, beam == Beam::parallel ? 180 : 360);
    if (beam != Beam::parallel) {
        scan.sourceAxis = 2.0 * stack.columns;
        scan.sourceDetector = 2.5 * scan.sourceAxis;
        scan.pixelWidth = scan.pixelHeight = 2.5;
    }
    if (change) change(scan);
    return scan.geometry();
}

Vec3 rotated(Vec3 a, Vec3 axis, double degrees) {
    const double angle = degrees * std::numbers::pi / 180;
    const Vec3 along = unit(axis) * dot(a, unit(axis));
    return along + (a - along) * std::cos(angle) + cross(unit(axis), a) * std::sin(angle);
}

Geometry wobbled(Geometry geometry, double degrees, double pixels, unsigned seed) {
    std::mt19937 generator(seed);
    const auto draw = [&] { return std::uniform_real_distribution<double>(-1, 1)(generator); };
    for (View& view : geometry.views) {
        const Vec3 axis{draw(), draw(), draw()}, chance{draw(), draw(), draw()};
        view.middle = view.middle + (view.u * chance.x + view.v * chance.y) * pixels;
        for (Vec3* part : {&view.source, &view.middle, &view.u, &view.v})
            *part = rotated(*part, axis, chance.z * degrees);
    }
    return geometry;
}

}  // namespace tomodesk::reference
