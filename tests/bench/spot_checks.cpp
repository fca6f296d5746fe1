#include "spot_checks.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <random>

#include "engine/backend/devices.hpp"
#include "tests/reference/fbp.hpp"
#include "tests/reference/layers.hpp"
#include "tests/reference/lines.hpp"
#include "tests/reference/projector.hpp"

namespace tomodesk::bench {
namespace {

using reference::Values;
using Place = Vector3<Index>;

std::vector<Place> placesIn(Shape shape) {
    constexpr int samples = 64;
    std::mt19937_64 random(1);
    const auto below = [&](Index count) { return std::uniform_int_distribution<Index>(0, count - 1)(random); };
    std::vector<Place> places(samples);
    for (Place& place : places) place = {below(shape.columns), below(shape.rows), below(shape.planes)};
    return places;
}

float valueAt(const Array& array, Place place) {
    return array.block().row(place.z, place.y)[place.x];
}

double errorOf(const Array& array, const std::vector<Place>& places, const Values& right) {
    Values found;
    for (const Place place : places) found.push_back(valueAt(array, place));
    return reference::relativeError(found, right);
}

template <class Truth>
double errorAgainst(const Array& array, Truth truth) {
    const auto places = placesIn(array.shape());
    Values right(places.size());
    tbb::parallel_for(std::size_t{0}, places.size(), [&](std::size_t k) { right[k] = truth(places[k]); });
    return errorOf(array, places, right);
}

/// One row of the matrix.
std::vector<reference::Matrix::Entry> weightsOf(const Geometry& geometry, Place pixel, const Grid& grid) {
    View view = geometry.views[pixel.z];
    view.middle = geometry.pixelPosition(view, pixel.x, pixel.y);
    return reference::josephMatrix({geometry.beam, DetectorShape::flat, 1, 1, {view}}, grid).rows[0];
}

}  // namespace

double fbpError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& stack,
                const Array& volume, const FilterSettings& filter) {
    const auto places = placesIn(grid.size);
    std::vector<Vec3> points;
    points.reserve(places.size());
    for (const Place place : places) points.push_back(grid.position(place.as<double>()));
    Progress unheard;
    const FbpPlan plan = planFbp(geometry, filter, unheard);
    const Geometry& reshaped = plan.reshaping.geometry();
    const Range rows{0, reshaped.rows};
    const Array frames = plan.reshaping.apply(*openBackend("cpu"), stack.rows(plan.reshaping.sourceRows(rows)), rows);
    Values right =
        reference::filteredBackprojectionAt(reshaped, plan, frames.block().data, points,
                                            chooseLayering(workspace, plan.upright, grid, LayeredUse::fdk), grid);
    for (std::size_t k = 0; k < points.size(); ++k)
        if (std::hypot(points[k].x, points[k].y) > plan.radius) right[k] = 0;
    return errorOf(volume, places, right);
}

double projectionError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& volume,
                       const Array& stack) {
    const auto layers = LayeredProjector::choose(workspace, geometry, grid, {});
    return errorAgainst(stack, [&](Place pixel) {
        double sum = 0;
        const auto add = [&](Index voxel, double weight) { sum += weight * volume.block().data[voxel]; };
        if (layers)
            reference::forEachLayeredWeight(*layers, geometry, grid, pixel, {}, add);
        else
            for (const auto [voxel, weight] : weightsOf(geometry, pixel, grid)) add(voxel, weight);
        return sum;
    });
}

double backprojectionError(const Workspace& workspace, const Geometry& geometry, const Grid& grid, const Array& stack,
                           const Array& volume) {
    const auto layers = LayeredProjector::choose(workspace, geometry, grid, {});
    // In pixels; enough while a voxel is no larger than a pixel at the axis.
    const Index reach = layers && layers->upright() ? 5 : 3, rowReach = layers ? reach + 5 : reach;
    return errorAgainst(volume, [&](Place place) {
        const Grid voxel{{1, 1, 1}, grid.voxel, grid.position(place.as<double>())};
        double sum = 0;
        for (Index view = 0; view < geometry.viewCount(); ++view) {
            const auto shadow = reference::shadowOf(geometry, geometry.views[view], voxel.origin);
            const Index column = std::llround(shadow.column), row = std::llround(shadow.row);
            for (Index r = greater<Index>(row - rowReach, 0); r <= lesser(row + rowReach, geometry.rows - 1); ++r)
                for (Index c = greater<Index>(column - reach, 0); c <= lesser(column + reach, geometry.columns - 1);
                     ++c) {
                    const auto add = [&](Index, double weight) { sum += weight * valueAt(stack, {c, r, view}); };
                    if (layers)
                        reference::forEachLayeredWeight(*layers, geometry, grid, {c, r, view}, place, add);
                    else
                        for (const auto entry : weightsOf(geometry, {c, r, view}, voxel))
                            add(entry.column, entry.value);
                }
        }
        return sum;
    });
}

}  // namespace tomodesk::bench
