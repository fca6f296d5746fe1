#include "tests/reference/phantom.hpp"

#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

Vec3 inRadii(const Ellipsoid& ellipsoid, Vec3 a) {
    return {a.x / ellipsoid.radii.x, a.y / ellipsoid.radii.y, a.z / ellipsoid.radii.z};
}

double integral(const Phantom& phantom, const Line& line) {
    double sum = 0;
    for (const Ellipsoid& ellipsoid : phantom) {
        const Vec3 point = inRadii(ellipsoid, line.point - ellipsoid.centre),
                   step = inRadii(ellipsoid, unit(line.direction));
        const double miss = length(cross(point, unit(step)));
        if (miss < 1) sum += ellipsoid.attenuation * 2 * std::sqrt(1 - miss * miss) / length(step);
    }
    return sum;
}

double attenuationAt(const Phantom& phantom, Vec3 point) {
    double sum = 0;
    for (const Ellipsoid& ellipsoid : phantom)
        if (length(inRadii(ellipsoid, point - ellipsoid.centre)) < 1) sum += ellipsoid.attenuation;
    return sum;
}

/// Sample k of `count` that are spread over a cell one wide.
double offset(int k, int count) {
    return (k + 0.5) / count - 0.5;
}

}  // namespace

Values lineIntegrals(const Phantom& phantom, const Geometry& geometry, int samples) {
    Values stack;
    for (const View& view : geometry.views)
        for (Index row = 0; row < geometry.rows; ++row)
            for (Index column = 0; column < geometry.columns; ++column) {
                double sum = 0;
                for (int k = 0; k < samples * samples; ++k)
                    sum += integral(phantom, lineThroughPixel(geometry, view, column + offset(k % samples, samples),
                                                              row + offset(k / samples, samples)));
                stack.push_back(sum / (samples * samples));
            }
    return stack;
}

Values voxelised(const Phantom& phantom, const Grid& grid) {
    Values volume;
    for (Index z = 0; z < grid.size.planes; ++z)
        for (Index y = 0; y < grid.size.rows; ++y)
            for (Index x = 0; x < grid.size.columns; ++x) {
                double sum = 0;
                for (int k = 0; k < 64; ++k)
                    sum += attenuationAt(phantom, grid.position({x + offset(k % 4, 4), y + offset(k / 4 % 4, 4),
                                                                 z + offset(k / 16, 4)}));
                volume.push_back(sum / 64);
            }
    return volume;
}

}  // namespace tomodesk::reference
