#include "engine/volume/surface/simplification.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace tomodesk {
namespace {

using Point = std::uint32_t;
using Triangle = std::array<Point, 3>;

constexpr Point gone = UINT32_MAX;

/// The sum of the squared distances from some planes: x'Ax + 2b'x + c.
struct Quadric {
    /// A's diagonal, and its entries yz, zx and xy.
    Vec3 diagonal, mixed, b;
    double c = 0, planes = 0;

    static Quadric ofPlane(Vec3 normal, Vec3 point) {
        const double offset = -dot(normal, point);
        return {scaled(normal, normal), scaled(Vec3{normal.y, normal.z, normal.x}, Vec3{normal.z, normal.x, normal.y}),
                normal * offset, offset * offset, 1};
    }
    Quadric operator+(const Quadric& other) const {
        return {diagonal + other.diagonal, mixed + other.mixed, b + other.b, c + other.c, planes + other.planes};
    }
    std::array<Vec3, 3> rows(double extra = 0) const {
        return {Vec3{diagonal.x + extra, mixed.z, mixed.y}, Vec3{mixed.z, diagonal.y + extra, mixed.x},
                Vec3{mixed.y, mixed.x, diagonal.z + extra}};
    }
    Vec3 times(Vec3 x) const {
        const auto [first, second, third] = rows();
        return {dot(first, x), dot(second, x), dot(third, x)};
    }
    double at(Vec3 x) const { return dot(x, times(x) + b * 2) + c; }
    /// Where it is least, with a slight pull toward `start`, which decides along flat faces and straight creases.
    Vec3 bestNear(Vec3 start) const {
        const auto [first, second, third] = rows(0.01 * planes);
        const Vec3 slope = times(start) + b, across = cross(second, third);
        return start -
               (across * slope.x + cross(third, first) * slope.y + cross(first, second) * slope.z) / dot(first, across);
    }
};

class Simplifier {
public:
    Simplifier(Mesh& mesh, const std::vector<bool>& fixed)
        : points_(mesh.points), triangles_(mesh.triangles), fixed_(fixed), quadrics_(points_.size()) {
        for (const Triangle& triangle : triangles_) {
            const Vec3 first = place(triangle[0]);
            const Vec3 normal = cross(place(triangle[1]) - first, place(triangle[2]) - first);
            if (length(normal) == 0) continue;
            const Quadric plane = Quadric::ofPlane(unit(normal), first);
            for (const Point point : triangle) quadrics_[point] = quadrics_[point] + plane;
        }
    }

    /// Collapses edges that share no point, and returns the share of the triangles that went.
    double thinOut(double tolerance) {
        listTriangles();
        changed_.assign(points_.size(), false);
        for (const Triangle& triangle : triangles_)
            for (int k = 0; k < 3 && triangle[0] != gone; ++k) {
                const Point from = triangle[k], to = triangle[(k + 1) % 3];
                if (from < to && !changed_[from] && !changed_[to] && !(fixed_[from] && fixed_[to]))
                    tryCollapse(fixed_[from] ? to : from, fixed_[from] ? from : to, tolerance);
            }
        const double before = triangles_.size();
        return std::erase_if(triangles_, [](const Triangle& triangle) { return triangle[0] == gone; }) / before;
    }

    std::vector<Point> dropUnusedPoints() {
        std::vector<Point> renamed(points_.size(), gone), kept;
        for (const Triangle& triangle : triangles_)
            for (const Point point : triangle) renamed[point] = 0;
        for (Point point = 0; point < renamed.size(); ++point) {
            if (renamed[point] == gone) continue;
            renamed[point] = kept.size();
            points_[kept.size()] = points_[point];
            kept.push_back(point);
        }
        points_.resize(kept.size());
        for (Triangle& triangle : triangles_)
            for (Point& point : triangle) point = renamed[point];
        return kept;
    }

private:
    Vec3 place(Point point) const { return points_[point].as<double>(); }

    void listTriangles() {
        starts_.assign(points_.size() + 1, 0);
        for (const Triangle& triangle : triangles_)
            for (const Point point : triangle) ++starts_[point];
        std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
        around_.resize(starts_.back());
        for (std::uint32_t k = 0; k < triangles_.size(); ++k)
            for (const Point point : triangles_[k]) around_[--starts_[point]] = k;
    }

    std::span<const std::uint32_t> trianglesAt(Point point) const {
        return std::span(around_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
    }

    /// The far side of each triangle at a point, counterclockwise.
    using Rim = std::vector<std::pair<Point, Point>>;

    void findRim(Point point, Rim& rim) const {
        rim.clear();
        for (const std::uint32_t k : trianglesAt(point))
            if (const auto [a, b, c] = triangles_[k]; a != gone)
                rim.push_back(a == point ? std::pair(b, c) : b == point ? std::pair(c, a) : std::pair(a, b));
    }

    /// Whether each edge will still belong to exactly two triangles.
    bool staysClosed(Point to) const {
        if (fromRim_.size() == 3 && toRim_.size() == 3) return false;
        int shared = 0;
        for (const auto& [near, next] : fromRim_) {
            if (near == to) continue;
            const bool known = std::ranges::any_of(
                toRim_, [&](const auto& side) { return side.first == near || side.second == near; });
            shared += known;
            if (fixed_[to] && fixed_[near] && (!known || (next != to && fixed_[next]))) return false;
        }
        return shared == 2;
    }

    bool keepsFacing(Point point, const Rim& rim, Point other, Vec3 moved) const {
        return std::ranges::all_of(rim, [&](const auto& side) {
            if (side.first == other || side.second == other) return true;
            const Vec3 first = place(side.first), along = place(side.second) - first;
            const Vec3 before = cross(along, place(point) - first), after = cross(along, moved - first);
            const double agreement = dot(before, after);
            return agreement > 0 && agreement * agreement > 0.1 * dot(before, before) * dot(after, after);
        });
    }

    void tryCollapse(Point from, Point to, double tolerance) {
        const Quadric both = quadrics_[from] + quadrics_[to];
        if (both.planes == 0) return;
        const Vec3f moved = fixed_[to] ? points_[to] : both.bestNear((place(from) + place(to)) / 2).as<float>();
        // The mean of the squares would let a wide face swallow a small bump, and their sum would keep all noise.
        if (both.at(moved.as<double>()) > tolerance * tolerance * std::sqrt(both.planes)) return;
        findRim(from, fromRim_);
        findRim(to, toRim_);
        if (!staysClosed(to) || !keepsFacing(from, fromRim_, to, moved.as<double>()) ||
            !keepsFacing(to, toRim_, from, moved.as<double>()))
            return;
        for (const std::uint32_t k : trianglesAt(from)) {
            Triangle& triangle = triangles_[k];
            if (std::ranges::count(triangle, to) > 0)
                triangle.fill(gone);
            else
                std::ranges::replace(triangle, from, to);
        }
        points_[to] = moved;
        quadrics_[to] = both;
        changed_[from] = changed_[to] = true;
    }

    std::vector<Vec3f>& points_;
    std::vector<Triangle>& triangles_;
    const std::vector<bool>& fixed_;
    std::vector<Quadric> quadrics_;
    /// The triangles at each point, which hold until it has changed.
    std::vector<std::uint32_t> starts_, around_;
    std::vector<bool> changed_;
    Rim fromRim_, toRim_;
};

}  // namespace

std::vector<std::uint32_t> simplify(Mesh& mesh, const std::vector<bool>& fixed, double tolerance,
                                    const Progress& progress) {
    Simplifier simplifier(mesh, fixed);
    // The flattest places go first.
    for (const double share : {0.4, 1.0})
        while (simplifier.thinOut(share * tolerance) > (share < 1 ? 0.1 : 0.01)) progress.checkpoint();
    return simplifier.dropUnusedPoints();
}

}  // namespace tomodesk
