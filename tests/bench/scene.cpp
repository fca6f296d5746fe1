#include "scene.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "engine/job/resolve/resolve.hpp"

namespace tomodesk::bench {
namespace {

constexpr std::array sceneBalls{Ball{{0.02, 0, 0}, 0.42, 1}, Ball{{0.2, 0.1, 0.15}, 0.08, 2},
                                Ball{{-0.1, -0.2, -0.05}, 0.08, 3}};

}  // namespace

void addBalls(const Geometry& geometry, std::span<const Ball> balls, const Array& integrals) {
    const Shape shape = integrals.shape();
    const double width = shape.columns;
    tbb::parallel_for(Index{0}, shape.planes * shape.rows, [&](Index line) {
        const View& view = geometry.views[line / shape.rows];
        const Vec3f first = ((geometry.pixelPosition(view, 0, line % shape.rows) - view.source) / width).as<float>();
        const Vec3f step = (view.u / width).as<float>();
        float* row = integrals.block().data + line * shape.columns;
        for (const Ball& ball : balls) {
            const Vec3f middle = (ball.middle - view.source / width).as<float>();
            const float radius = ball.radius, attenuation = ball.attenuation;
            for (int column = 0, count = shape.columns; column < count; ++column) {
                const Vec3f ray = first + step * static_cast<float>(column), miss = cross(ray, middle);
                row[column] +=
                    2 * attenuation * std::sqrt(greater(radius * radius - dot(miss, miss) / dot(ray, ray), 0.f));
            }
        }
    });
}

Scene::Scene(const Settings& settings, Shape shape, double offCentre) : integrals(Array::allocate(shape)) {
    const double width = shape.columns;
    job.setText(keys::device, settings.device)
        .setText(keys::precision, settings.precision)
        .setText(keys::values, "attenuation");
    job.set(keys::pixelSize, 2.0)
        .set(keys::sourceAxis, 2 * width)
        .set(keys::sourceDetector, 4 * width)
        .set(keys::center, (width - 1) / 2 + offCentre);
    const ResolvedJob resolved = resolveJob(job, Command::reconstruct, shape, {});
    geometry = resolved.geometry;
    grid = resolved.grid;
    retake(geometry);
}

void Scene::retake(const Geometry& actual) const {
    const Index size = integrals.shape().planeSize();
    tbb::parallel_for(Index{0}, integrals.shape().planes,
                      [&](Index view) { std::fill_n(integrals.block().row(view, 0), size, 0.f); });
    addBalls(actual, sceneBalls, integrals);
}

double Scene::errorOf(const Array& volume) const {
    double worst = 0;
    for (const Ball& ball : sceneBalls) {
        const auto at = grid.indexAt(ball.middle * static_cast<double>(grid.size.columns)).as<Index>();
        const double found = volume.planes({at.z, at.z + 1}).rows({at.y, at.y + 1}).values()[at.x] * grid.size.columns;
        const double right = ball.attenuation + (&ball == sceneBalls.data() ? 0 : sceneBalls[0].attenuation);
        worst = std::max(std::abs(found / right - 1), worst);
    }
    return worst;
}

}  // namespace tomodesk::bench
