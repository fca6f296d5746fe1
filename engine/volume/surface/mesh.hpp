// The closed surface of a segmentation's material, as triangles.
#pragma once

#include <cstdint>

#include "engine/volume/segment/segmentation.hpp"

namespace tomodesk {

struct Mesh {
    /// In mm.
    std::vector<Vec3f> points;
    /// Counterclockwise as seen from the air. Each edge belongs to exactly two.
    std::vector<std::array<std::uint32_t, 3>> triangles;
};

/// With a `tolerance`, in mm, triangles are merged while the surface stays about that near to the full one.
Mesh extractSurface(const Segmentation& segmentation, double tolerance, const VolumeMemory& memory, Progress& progress);

/// A slab's part of that mesh.
struct MeshSlab {
    Mesh mesh;
    /// The number of each point in the whole mesh. Those that earlier slabs lack follow on from theirs, in order.
    std::vector<std::uint32_t> numbers;
};

/// Passes the slabs to `take` in order, so that the whole mesh is never in memory.
void forEachMeshSlab(const Segmentation& segmentation, double tolerance, const VolumeMemory& memory, Progress& progress,
                     const std::function<void(const MeshSlab&)>& take);

}  // namespace tomodesk
