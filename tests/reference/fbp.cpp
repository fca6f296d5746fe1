#include "tests/reference/fbp.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

#include "tests/reference/layers.hpp"
#include "tests/reference/lines.hpp"

namespace tomodesk::reference {
namespace {

using std::numbers::pi;

/// In pixels. Further away, the Fourier method's weights are below 1e-6.
constexpr int fourierReach = 64;

/// The filter's taps at distances from 0 to fftLength - 1, which wrap around.
Values tapsOf(const FbpPlan& plan) {
    const int length = plan.layout.fftLength;
    Values taps(length);
    for (int n = 0; n < length; ++n)
        for (int k = 0; k < length; ++k)
            taps[n] += plan.response[std::min(k, length - k)] * std::cos(2 * pi * k * n / length) / length;
    return taps;
}

/// The edges repeat.
template <class Real>
double cubicSample(const Real* image, const Geometry& geometry, DetectorPosition at) {
    const double column = std::clamp<double>(at.column, 0, geometry.columns - 1);
    const double row = std::clamp<double>(at.row, 0, geometry.rows - 1);
    const auto left = static_cast<Index>(column), top = static_cast<Index>(row);
    double sum = 0;
    for (Index r = top - 1; r <= top + 2; ++r) {
        const Real* line = image + std::clamp<Index>(r, 0, geometry.rows - 1) * geometry.columns;
        const double weight = keys(row - r);
        for (Index c = left - 1; c <= left + 2 && weight != 0; ++c)
            sum += keys(column - c) * weight * line[std::clamp<Index>(c, 0, geometry.columns - 1)];
    }
    return sum;
}

/// Of the Fourier method: the transform of its response, from a table of sums.
double bandLimitedWeight(double distance) {
    constexpr int perPixel = 256, frequencies = 600;
    static const Values table = [] {
        Values weights(fourierReach * perPixel + 2);
        for (int k = 0; k < frequencies; ++k) {
            const double f = 0.75 * (k + 0.5) / frequencies, fade = f < 0.5 ? 1 : std::cos(2 * pi * (f - 0.5));
            const double gain = std::pow(fade * std::sin(pi * f) / (pi * f), 2) * 1.5 / frequencies;
            for (std::size_t n = 0; n < weights.size(); ++n) weights[n] += gain * std::cos(2 * pi * f * n / perPixel);
        }
        return weights;
    }();
    const double place = std::abs(distance) * perPixel;
    const auto n = static_cast<std::size_t>(place);
    return std::lerp(table[n], table[n + 1], place - n);
}

/// Zero outside. `rowOf(r)` gives a function from columns to values.
template <class Rows>
double sample(Rows rowOf, const Geometry& geometry, DetectorPosition at, bool fourier) {
    const Index reach = fourier ? fourierReach : 1;
    const auto left = static_cast<Index>(std::floor(at.column)), top = static_cast<Index>(std::floor(at.row));
    double sum = 0;
    for (Index r = std::max<Index>(top, 0); r <= std::min(top + 1, geometry.rows - 1); ++r) {
        if (r - at.row == 1) continue;  // a row is costly, and this one has no weight
        const auto valueAt = rowOf(r);
        for (Index c = std::max<Index>(left + 1 - reach, 0); c <= std::min(left + reach, geometry.columns - 1); ++c)
            sum += (fourier ? bandLimitedWeight(at.column - c) : 1 - std::abs(at.column - c)) *
                   (1 - std::abs(at.row - r)) * valueAt(c);
    }
    return sum;
}

template <class Real>
Values weightedRow(const Geometry& geometry, const FbpPlan& plan, const Real* image, Index number, Index row) {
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

/// A row with its fading ends, which gives its filtered values.
class PaddedRow {
public:
    PaddedRow(const Values& row, const Values& taps, Index padding) : taps_(taps), padding_(padding) {
        for (Index from = -padding; from < std::ssize(row) + padding; ++from) {
            const Index inside = std::clamp<Index>(from, 0, std::ssize(row) - 1);
            const double fade = from == inside ? 1 : std::pow(std::cos(pi / 2 * (from - inside) / (padding + 1)), 2);
            values_.push_back(row[inside] * fade);
        }
    }

    double operator()(Index column) const {
        const auto here = values_.begin() + padding_ + column;
        return std::transform_reduce(here, values_.end(), taps_.begin(), 0.0) +
               std::transform_reduce(std::reverse_iterator(here), values_.rend(), taps_.begin() + 1, 0.0);
    }

private:
    Values values_;
    const Values& taps_;
    Index padding_;
};

Values filteredView(const Geometry& geometry, const FbpPlan& plan, const Values& taps, const double* image,
                    Index number) {
    Values filtered;
    for (Index row = 0; row < plan.upright.rows; ++row) {
        const PaddedRow padded(weightedRow(geometry, plan, image, number, row), taps, plan.layout.edgePadding);
        for (Index column = 0; column < plan.upright.columns; ++column) filtered.push_back(padded(column));
    }
    return filtered;
}

/// The distance of a point from the source, along the detector's normal, over that of the origin.
double depthOf(Beam beam, const View& view, Vec3 point) {
    if (beam == Beam::parallel) return 1;
    const Vec3 normal = cross(view.u, view.v);
    return dot(view.source - point, normal) / dot(view.source, normal);
}

template <class Rows>
double contribution(Rows rowOf, const FbpPlan& plan, Index number, Vec3 point, const std::optional<Layering>& layering,
                    const Grid& grid) {
    const Geometry& upright = plan.upright;
    const View& view = upright.views[number];
    const double depth = depthOf(upright.beam, view, point);
    if (layering)
        return ViewInLayers(*layering, upright, grid, number).interpolated(grid.indexAt(point), [&](Index c, Index r) {
            return rowOf(r)(c);
        }) / (depth * depth);
    return depth < 1e-3 ? 0 : sample(rowOf, upright, shadowOf(upright, view, point), plan.fourier) / (depth * depth);
}

}  // namespace

Values filteredBackprojection(const Geometry& geometry, const FbpPlan& plan, const Values& projections,
                              const Grid& grid, const std::optional<Layering>& layering) {
    const Values taps = tapsOf(plan);
    std::vector<Vec3> centres;
    for (Index z = 0; z < grid.size.planes; ++z)
        for (Index y = 0; y < grid.size.rows; ++y)
            for (Index x = 0; x < grid.size.columns; ++x)
                centres.push_back(grid.position(Vector3<Index>{x, y, z}.as<double>()));

    Values volume(centres.size());
    for (Index number = 0; number < geometry.viewCount(); ++number) {
        const Values filtered =
            filteredView(geometry, plan, taps, &projections[number * geometry.columns * geometry.rows], number);
        const auto rowOf = [&](Index r) { return [&, r](Index c) { return filtered[r * plan.upright.columns + c]; }; };
        tbb::parallel_for(std::size_t{0}, centres.size(), [&](std::size_t voxel) {
            volume[voxel] += contribution(rowOf, plan, number, centres[voxel], layering, grid);
        });
    }
    return volume;
}

Values filteredBackprojectionAt(const Geometry& geometry, const FbpPlan& plan, const float* projections,
                                const std::vector<Vec3>& points, const std::optional<Layering>& layering,
                                const Grid& grid) {
    const Values taps = tapsOf(plan);
    Values values(points.size());
    tbb::parallel_for(std::size_t{0}, points.size(), [&](std::size_t k) {
        for (Index number = 0; number < geometry.viewCount(); ++number) {
            const float* image = projections + number * geometry.columns * geometry.rows;
            std::map<Index, PaddedRow> rows;
            const auto rowOf = [&](Index r) {
                if (!rows.contains(r))
                    rows.try_emplace(r, weightedRow(geometry, plan, image, number, r), taps, plan.layout.edgePadding);
                return std::cref(rows.at(r));
            };
            values[k] += contribution(rowOf, plan, number, points[k], layering, grid);
        }
    });
    return values;
}

}  // namespace tomodesk::reference
