#include "engine/volume/surface/cube_cases.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Where the surface crosses a face of the cube. It cuts off 1, 2 or 3 corners of air, which lie on its left.
struct Side {
    CubeEdge from, to;
    int airCorners = 0;
};

CubeEdge edgeBetween(unsigned first, unsigned second) {
    return {static_cast<std::uint8_t>(first & second), static_cast<std::uint8_t>(std::countr_zero(first ^ second))};
}

std::vector<Side> sidesOf(unsigned material) {
    std::vector<Side> sides;
    for (unsigned face = 0; face < 6; ++face) {
        const unsigned axis = face / 2, far = (face % 2) << axis, u = 1U << (axis + 1) % 3, v = 1U << (axis + 2) % 3;
        // Counterclockwise as seen from outside.
        const std::array ring{far, far | (far != 0 ? u : v), far | u | v, far | (far != 0 ? v : u)};
        const auto corner = [&](int k) { return ring[k % 4]; };
        const auto isAir = [&](int k) { return (material >> corner(k) & 1) == 0; };
        for (int before = 0; before < 4; ++before) {
            if (isAir(before) || !isAir(before + 1)) continue;
            int last = before + 1;
            while (isAir(last + 1)) ++last;
            sides.push_back({edgeBetween(corner(last), corner(last + 1)),
                             edgeBetween(corner(before), corner(before + 1)), last - before});
        }
    }
    return sides;
}

bool shareFace(CubeEdge a, CubeEdge b) {
    return (7 & ~(a.from ^ b.from) & ~(1 << a.axis) & ~(1 << b.axis)) != 0;
}

void turnToFan(std::vector<CubeEdge>& edges) {
    const auto besideFirst = [&](CubeEdge other) { return shareFace(edges[0], other); };
    for (std::size_t turns = 0; std::any_of(edges.begin() + 2, edges.end() - 1, besideFirst); ++turns) {
        require(turns < edges.size(), "each polygon of a cube has a fan that stays off its faces");
        std::ranges::rotate(edges, edges.begin() + 1);
    }
}

std::vector<CubePolygon> polygonsOf(unsigned material) {
    std::vector<CubePolygon> polygons;
    for (std::vector<Side> sides = sidesOf(material); !sides.empty();) {
        CubePolygon& polygon = polygons.emplace_back();
        for (auto side = sides.begin(); side != sides.end();) {
            polygon.edges.push_back(side->from);
            // The integral is 2 pi times the mean number of whole turns. There are three axes, and two cubes to a face.
            polygon.bend += 2 * std::numbers::pi / 6 * (side->airCorners - 2) / 4;
            const CubeEdge next = side->to;
            sides.erase(side);
            side = std::ranges::find(sides, next, &Side::from);
        }
        turnToFan(polygon.edges);
        polygon.material = polygon.edges[0].from;
        polygon.air = polygon.edges[0].to();
        if ((material >> polygon.air & 1) != 0) std::swap(polygon.material, polygon.air);
    }
    return polygons;
}

}  // namespace

const CubeCases& cubeCases() {
    static const CubeCases cases = [] {
        CubeCases all;
        for (unsigned material = 0; material < all.size(); ++material) all[material] = polygonsOf(material);
        return all;
    }();
    return cases;
}

}  // namespace tomodesk
