#include "engine/job/phantom.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

struct Description {
    std::string_view name, json;
};

constexpr Description descriptions[] = {
#include "phantoms.inc"
};

/// The rays along a detector row: ray t passes through `point + t pointStep` along `direction + t directionStep`.
/// One of the two steps is zero.
struct RayRow {
    Vec3 point, pointStep, direction, directionStep;
};

RayRow raysOf(const Geometry& geometry, const View& view, double row) {
    const Vec3 first = geometry.pixelPosition(view, 0, row);
    if (geometry.beam == Beam::parallel) return {first, view.u, view.source, {}};
    const Vec3 source{view.source.x, view.source.y, geometry.beam == Beam::fan ? first.z : view.source.z};
    return {source, {}, first - source, view.u};
}

/// The same rays in the space where the ellipsoid is the unit sphere.
RayRow inUnitSphere(const RayRow& rays, const Ellipsoid& body) {
    const double angle = body.turn * std::numbers::pi / 180, c = std::cos(angle), s = std::sin(angle);
    const auto map = [&](Vec3 a) {
        return Vec3{(c * a.x + s * a.y) / body.radii.x, (c * a.y - s * a.x) / body.radii.y, a.z / body.radii.z};
    };
    return {map(rays.point - body.center), map(rays.pointStep), map(rays.direction), map(rays.directionStep)};
}

struct Quadratic {
    double a, b, c;

    static Quadratic squaredLength(Vec3 start, Vec3 step) {
        return {dot(step, step), 2 * dot(start, step), dot(start, start)};
    }
    double operator()(double t) const { return (a * t + b) * t + c; }
};

/// Sample k lies at column k / 2 - 1 / 4.
double columnOf(Index sample) {
    return 0.5 * sample - 0.25;
}

/// Adds the ellipsoid's chords, in lengths of each ray's direction, times its attenuation.
void addChords(const RayRow& world, const Ellipsoid& body, std::span<double> sums) {
    const RayRow rays = inUnitSphere(world, body);
    const auto speed = Quadratic::squaredLength(rays.direction, rays.directionStep);
    const auto miss =
        Quadratic::squaredLength(cross(rays.point, rays.direction),
                                 cross(rays.point, rays.directionStep) + cross(rays.pointStep, rays.direction));
    const Quadratic inside{speed.a - miss.a, speed.b - miss.b, speed.c - miss.c};
    Range samples{0, std::ssize(sums)};
    if (inside.a < 0) {
        const double discriminant = inside.b * inside.b - 4 * inside.a * inside.c;
        if (discriminant <= 0) return;
        const auto sampleAt = [&](double root) {
            return std::clamp<double>((root - inside.b) / inside.a + 0.5, 0, std::ssize(sums));
        };
        samples = {static_cast<Index>(sampleAt(std::sqrt(discriminant))),
                   static_cast<Index>(std::ceil(sampleAt(-std::sqrt(discriminant))))};
    }
    for (Index k = samples.begin; k < samples.end; ++k)
        sums[k] += 2 * body.attenuation * std::sqrt(std::max(inside(columnOf(k)), 0.0)) / speed(columnOf(k));
}

Vec3 vectorOf(const nlohmann::json& list) {
    return {list.at(0), list.at(1), list.at(2)};
}

}  // namespace

std::vector<std::string_view> phantomNames() {
    std::vector<std::string_view> names;
    for (const Description& each : descriptions) names.push_back(each.name);
    return names;
}

std::vector<Ellipsoid> loadPhantom(std::string_view name) {
    const auto* found = std::ranges::find(descriptions, name, &Description::name);
    require(found != std::end(descriptions), "the phantom exists");
    const auto description = nlohmann::json::parse(found->json);
    std::vector<Ellipsoid> phantom;
    for (const auto& each : description.at("ellipsoids"))
        phantom.push_back(
            {vectorOf(each.at("center")), vectorOf(each.at("radii")), each.value("turn", 0.0), each.at("attenuation")});
    return phantom;
}

void projectPhantom(std::span<const Ellipsoid> phantom, const Geometry& geometry, Index view, Range rows, float* to) {
    std::vector<double> sums(2 * geometry.columns);
    std::fill_n(to, rows.size() * geometry.columns, 0.f);
    for (Index row = rows.begin; row < rows.end; ++row, to += geometry.columns) {
        for (const double offset : {-0.25, 0.25}) {
            const RayRow rays = raysOf(geometry, geometry.views[view], row + offset);
            std::ranges::fill(sums, 0);
            for (const Ellipsoid& body : phantom) addChords(rays, body, sums);
            const auto speed = Quadratic::squaredLength(rays.direction, rays.directionStep);
            for (Index k = 0; k < std::ssize(sums); ++k)
                if (sums[k] != 0) to[k / 2] += static_cast<float>(0.25 * sums[k] * std::sqrt(speed(columnOf(k))));
        }
    }
}

}  // namespace tomodesk
