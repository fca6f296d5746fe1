#include "engine/volume/surface/surface_layer.hpp"

#include "engine/volume/slab_work.hpp"

namespace tomodesk {

double SurfaceLayer::bytes(Shape size) {
    return 3 * planeBytes(size);
}

bool SurfaceLayer::load(Index z) {
    const Grid& grid = segmentation_.grid;
    if (planes_[1].z == z) std::swap(planes_[0], planes_[1]);
    for (int k = 0; k < 2; ++k) {
        Plane& plane = planes_[k];
        if (plane.z == z + k) continue;
        plane.z = z + k;
        plane.runs = segmentation_.runs->read(plane.z);
        plane.values = nullptr;
        plane.inside.assign(grid.size.rows + 2, {});
    }
    if (planes_[0].runs.empty() && planes_[1].runs.empty()) return false;
    for (Plane& plane : planes_) {
        if (plane.values != nullptr || plane.z < 0 || plane.z >= grid.size.planes) continue;
        plane.values = planeOf(segmentation_.values, plane.z, plane.buffer);
        for (Index y = 0; y < grid.size.rows; ++y)
            plane.inside[y + 1] = segmentation_.settings.limit.columnsInside(grid, plane.z, y);
    }
    return true;
}

Crossing SurfaceLayer::nearCut(const SurfaceCube& cube, CubeEdge edge) const {
    const bool forward = (cube.material >> edge.from & 1) != 0;
    const int airCorner = forward ? edge.to() : edge.from;
    const Vector3<Index> air = cube.corner(airCorner), material = cube.corner(forward ? edge.from : edge.to());
    const Plane& plane = planes_[airCorner >> 2];
    if (plane.inside[air.y + 1].contains({air.x, air.x + 1})) return atThreshold(cube, edge);

    const Grid& grid = segmentation_.grid;
    const bool inVolume =
        plane.values != nullptr && air.x >= 0 && air.x < grid.size.columns && air.y >= 0 && air.y < grid.size.rows;
    const auto fromMaterial = [&](double along) { return forward ? along : 1 - along; };
    double reach = inVolume ? 1 : 0.5;
    const VolumeLimit& limit = segmentation_.settings.limit;
    if (limit.limits()) {
        const double near = limit.depth(grid.position(material.as<double>()));
        const double far = limit.depth(grid.position(air.as<double>()));
        if (far < 0 && far < near) reach = std::min(reach, near / (near - far));
    }
    const bool hasValue = inVolume && limit.depthInOriginal(grid.position(air.as<double>())) >= 0;
    if (hasValue && value(cube, airCorner) < segmentation_.settings.threshold)
        if (const Crossing wall = atThreshold(cube, edge); fromMaterial(wall.along) < reach) return wall;
    return {.along = clear(fromMaterial(reach)), .cut = true};
}

}  // namespace tomodesk
