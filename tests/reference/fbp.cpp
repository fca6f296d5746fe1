#include "tests/reference/fbp.hpp"

#include <algorithm>
#include <numbers>

#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

using std::numbers::pi;

/// The filter's taps at distances from 0 to fftLength - 1, which wrap around.
Values tapsOf(const FbpPlan& plan) {
    const int length = plan.layout.fftLength;
    Values taps(length);
    for (int n = 0; n < length; ++n)
        for (int k = 0; k < length; ++k)
            taps[n] += plan.response[std::min(k, length - k)] * std::cos(2 * pi * k * n / length) / length;
    return taps;
}

double keys(double distance) {
    const double x = std::abs(distance);
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
}

/// The edges repeat.
double cubicSample(const double* image, const Geometry& geometry, DetectorPosition at) {
    const double column = std::clamp<double>(at.column, 0, geometry.columns - 1);
    const double row = std::clamp<double>(at.row, 0, geometry.rows - 1);
    const auto left = static_cast<Index>(column), top = static_cast<Index>(row);
    double sum = 0;
    for (Index r = top - 1; r <= top + 2; ++r)
        for (Index c = left - 1; c <= left + 2; ++c)
            sum += keys(column - c) * keys(row - r) *
                   image[std::clamp<Index>(r, 0, geometry.rows - 1) * geometry.columns +
                         std::clamp<Index>(c, 0, geometry.columns - 1)];
    return sum;
}

/// Zero outside.
double linearSample(const Values& image, const Geometry& geometry, DetectorPosition at) {
    const auto left = static_cast<Index>(std::floor(at.column)), top = static_cast<Index>(std::floor(at.row));
    double sum = 0;
    for (Index r = std::max<Index>(top, 0); r <= std::min(top + 1, geometry.rows - 1); ++r)
        for (Index c = std::max<Index>(left, 0); c <= std::min(left + 1, geometry.columns - 1); ++c)
            sum += (1 - std::abs(at.column - c)) * (1 - std::abs(at.row - r)) * image[r * geometry.columns + c];
    return sum;
}

Values weightedRow(const Geometry& geometry, const FbpPlan& plan, const double* image, Index number, Index row) {
    const Geometry& upright = plan.upright;
    const View& view = upright.views[number];
    const float* redundancy = plan.columnWeights.data();
    if (std::ssize(plan.columnWeights) > upright.columns) redundancy += number * upright.columns;
    Values values(upright.columns);
    for (Index column = 0; column < upright.columns; ++column) {
        const Line line = lineThroughPixel(upright, view, column, row);
        const double cosine =
            upright.beam == Beam::parallel ? 1 : std::abs(dot(unit(line.direction), unit(cross(view.u, view.v))));
        const DetectorPosition at = shadowOf(geometry, geometry.views[number], line.point + line.direction);
        values[column] = cosine * plan.views[number].weight * redundancy[column] * cubicSample(image, geometry, at);
    }
    return values;
}

Values filteredView(const Geometry& geometry, const FbpPlan& plan, const Values& taps, const double* image,
                    Index number) {
    const Index columns = plan.upright.columns, padding = plan.layout.edgePadding;
    Values filtered(columns * plan.upright.rows);
    for (Index row = 0; row < plan.upright.rows; ++row) {
        const Values values = weightedRow(geometry, plan, image, number, row);
        for (Index from = -padding; from < columns + padding; ++from) {
            const Index inside = std::clamp<Index>(from, 0, columns - 1);
            const double value = values[inside] * std::pow(std::cos(pi / 2 * (from - inside) / (padding + 1)), 2);
            for (Index to = 0; to < columns; ++to) filtered[row * columns + to] += value * taps[std::abs(to - from)];
        }
    }
    return filtered;
}

/// The distance of a point from the source, along the detector's normal, over that of the origin.
double depthOf(Beam beam, const View& view, Vec3 point) {
    if (beam == Beam::parallel) return 1;
    const Vec3 normal = cross(view.u, view.v);
    return dot(view.source - point, normal) / dot(view.source, normal);
}

}  // namespace

Values filteredBackprojection(const Geometry& geometry, const FbpPlan& plan, const Values& projections,
                              const Grid& grid) {
    const Values taps = tapsOf(plan);
    std::vector<Vec3> centres;
    for (Index z = 0; z < grid.size.planes; ++z)
        for (Index y = 0; y < grid.size.rows; ++y)
            for (Index x = 0; x < grid.size.columns; ++x)
                centres.push_back(grid.position(Vector3<Index>{x, y, z}.as<double>()));

    Values volume(centres.size());
    for (Index number = 0; number < geometry.viewCount(); ++number) {
        const View& view = plan.upright.views[number];
        const Values filtered =
            filteredView(geometry, plan, taps, &projections[number * geometry.columns * geometry.rows], number);
        for (std::size_t voxel = 0; voxel < centres.size(); ++voxel) {
            const double depth = depthOf(geometry.beam, view, centres[voxel]);
            if (depth < 1e-3) continue;
            volume[voxel] +=
                linearSample(filtered, plan.upright, shadowOf(plan.upright, view, centres[voxel])) / (depth * depth);
        }
    }
    return volume;
}

}  // namespace tomodesk::reference
