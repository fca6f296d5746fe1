// The largest balls that fit in the material: those on the ridges of the distance to the walls.
#pragma once

#include "engine/geometry/grid.hpp"
#include "engine/volume/memory.hpp"

namespace tomodesk {

/// In mm, from the first voxel along the grid's axes.
struct Ball {
    Vec3f center;
    float radius = 0;
};

/// Those whose centers lie in some planes. Of large balls that nearly coincide, only the largest is kept.
std::vector<Ball> findMedialBalls(const Array& distance, Vec3 voxel, Range planes, const Progress& progress);

}  // namespace tomodesk
