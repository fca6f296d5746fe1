#include "tests/reference/layers.hpp"

#include <algorithm>

#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

constexpr double step = 15.0 / 16;

double tent(double distance) {
    return std::max(1 - std::abs(distance), 0.0);
}

/// Hermite's cubic between the kernel's values and slopes at the whole numbers.
double hermite(double distance) {
    constexpr double values[] = {1, 0, 0, 0}, slopes[] = {0, -7.0 / 6, 1.0 / 3, 0};
    const double x = std::abs(distance);
    if (x >= 3) return 0;
    const auto k = static_cast<int>(x);
    const double t = x - k, s = 1 - t;
    return s * s * (values[k] * (1 + 2 * t) + slopes[k] * t) +
           t * t * (values[k + 1] * (1 + 2 * s) - slopes[k + 1] * s);
}

/// The indices below `count` that are within `reach` of a position.
Range around(double position, double reach, Index count) {
    const Range all{static_cast<Index>(std::ceil(position - reach)),
                    static_cast<Index>(std::floor(position + reach)) + 1};
    return all.within({0, count});
}

}  // namespace

double keys(double distance) {
    const double x = std::abs(distance);
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
}

ViewInLayers::ViewInLayers(const Layering& layering, const Geometry& upright, const Grid& grid, Index view)
    : upright_(upright),
      grid_(grid),
      view_(upright.views[view]),
      group_(layering.groups[layering.groupOf[view]]),
      thickness_(layering.thickness),
      along_(group_.axis == 0 ? grid.size.columns : grid.size.rows),
      across_(group_.axis == 0 ? grid.size.rows : grid.size.columns),
      ground_(grid.indexAt({}).z) {}

double ViewInLayers::middleAt(double q) const {
    const Index first = std::llround(q) / thickness_ * thickness_;
    return 0.5 * (first + std::min(first + thickness_, along_) - 1);
}

Vec3 ViewInLayers::crossing(double column, double row, double q) const {
    const Line line = lineThroughPixel(upright_, view_, column, row);
    const Vec3 source = grid_.indexAt(line.point), direction = grid_.indexStep(line.direction);
    return source + direction * ((q - source[group_.axis]) / direction[group_.axis]);
}

double ViewInLayers::labelAt(double plane) const {
    return (plane - ground_) / step;
}

double ViewInLayers::planeOf(double label, double q) const {
    return ground_ +
           std::lerp(group_.sourceHeight, label * step, (q - group_.sourceQ) / (middleAt(q) - group_.sourceQ));
}

double ViewInLayers::interpolated(Vec3 voxel, const std::function<double(Index, Index)>& filtered) const {
    const double q = voxel[group_.axis], label = (voxel.z - planeOf(0, q)) / (planeOf(1, q) - planeOf(0, q));
    const double column = shadowOf(upright_, view_, grid_.position(voxel)).column;
    double sum = 0;
    const Range columns = around(column, 1, upright_.columns);
    for (Index c = columns.begin; c < columns.end; ++c) {
        // Rows and labels are both evenly spaced on the vertical line where the column's rays cross the middle.
        const double first = labelAt(crossing(c, 0, middleAt(q)).z), second = labelAt(crossing(c, 1, middleAt(q)).z);
        for (int k = -2; k <= 3; ++k) {
            const double row = (std::floor(label) + k - first) / (second - first);
            const Range rows = around(row, 1, upright_.rows);
            for (Index r = rows.begin; r < rows.end; ++r)
                sum += tent(column - c) * hermite(std::floor(label) + k - label) * tent(row - r) * filtered(c, r);
        }
    }
    return sum;
}

void ViewInLayers::forEachWeight(Index column, Index row, const std::optional<Vec3>& near,
                                 const std::function<void(Vector3<Index>, double)>& visit) const {
    const int axis = group_.axis;
    const Vec3 first = crossing(column, row, 0), advance = crossing(column, row, 1) - first;
    const double width = std::max(std::abs(advance[1 - axis]), 1.0),
                 gain = length(scaled(advance, grid_.voxel)) / width;
    const Range slices = near ? around((*near)[axis], 0.5, along_) : Range{0, along_};
    for (Index q = slices.begin; q < slices.end; ++q) {
        const double across = first[1 - axis] + q * advance[1 - axis],
                     label = labelAt(first.z + middleAt(q) * advance.z);
        const Range ps = around(across, width, across_);
        for (const double whole : {std::floor(label), std::floor(label) + 1}) {
            const double plane = planeOf(whole, q);
            const Range planes = around(plane, 3, grid_.size.planes);
            for (Index z = planes.begin; z < planes.end; ++z)
                for (Index p = ps.begin; p < ps.end; ++p)
                    visit({axis == 0 ? q : p, axis == 0 ? p : q, z},
                          gain * tent((across - p) / width) * tent(label - whole) * hermite(plane - z));
        }
    }
}

double ViewInLayers::misplacement(Index column, Index row) const {
    double most = 0;
    for (const Range layer : Range{0, along_}.split(thickness_))
        for (const Index q : {layer.begin, layer.end - 1}) {
            const Vec3 point = crossing(column, row, q);
            if (point[1 - group_.axis] < 0 || point[1 - group_.axis] > across_ - 1) continue;
            most = std::max(most, std::abs(planeOf(labelAt(crossing(column, row, middleAt(q)).z), q) - point.z));
        }
    return most;
}

void forEachLayeredWeight(const LayeredProjector& layers, const Geometry& geometry, const Grid& grid,
                          Vector3<Index> pixel, const std::optional<Vector3<Index>>& only,
                          const std::function<void(Index, double)>& visit) {
    const auto& tilted = layers.upright();
    const Geometry& upright = tilted ? *tilted : geometry;
    const ViewInLayers view(layers.layering(), upright, grid, pixel.z);
    const auto addPixel = [&](Index column, Index row, double share) {
        view.forEachWeight(column, row, only ? std::optional(only->as<double>()) : std::nullopt,
                           [&](Vector3<Index> voxel, double weight) {
                               if (!only || voxel == *only)
                                   visit((voxel.z * grid.size.rows + voxel.y) * grid.size.columns + voxel.x,
                                         share * weight);
                           });
    };
    if (!tilted) return addPixel(pixel.x, pixel.y, 1);
    const Line line = lineThroughPixel(geometry, geometry.views[pixel.z], pixel.x, pixel.y);
    const DetectorPosition at = shadowOf(upright, upright.views[pixel.z], line.point + line.direction);
    // No range is cut here, so an upright detector that is too small would show.
    const auto left = static_cast<Index>(std::floor(at.column)), top = static_cast<Index>(std::floor(at.row));
    for (Index row = top - 1; row <= top + 2; ++row)
        for (Index column = left - 1; column <= left + 2; ++column)
            addPixel(column, row, keys(at.column - column) * keys(at.row - row));
}

}  // namespace tomodesk::reference
