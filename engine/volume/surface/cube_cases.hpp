// The polygons of marching cubes, for material that is joined by corners and air that is joined by faces.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace tomodesk {

/// Bits 0, 1 and 2 of a corner's number are its x, y and z.
struct CubeEdge {
    std::uint8_t from = 0, axis = 0;

    int to() const { return from | 1 << axis; }
    bool operator==(const CubeEdge&) const = default;
};

struct CubePolygon {
    /// Those that it crosses, counterclockwise as seen from the air. No diagonal from the first lies in a face of the
    /// cube, so a fan of triangles shares only its rim with other cubes.
    std::vector<CubeEdge> edges;
    /// One of the corners on each side.
    int material = 0, air = 0;
    /// Its share of the surface's integral of mean curvature, in voxels, from how slices across the axes turn.
    double bend = 0;
};

/// By the set of corners that are material.
using CubeCases = std::array<std::vector<CubePolygon>, 256>;

const CubeCases& cubeCases();

}  // namespace tomodesk
