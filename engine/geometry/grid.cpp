#include "engine/geometry/grid.hpp"

namespace tomodesk {
namespace {

Vec3 lastIndex(Shape size) {
    return Vector3<Index>{size.columns - 1, size.rows - 1, size.planes - 1}.as<double>();
}

}  // namespace

Grid Grid::centred(Shape size, Vec3 voxel, Vec3 middle) {
    return {size, voxel, middle - scaled(lastIndex(size), voxel) / 2};
}

Vec3 Grid::position(Vec3 index) const {
    const Vec3 along = scaled(index, voxel);
    return origin + axes[0] * along.x + axes[1] * along.y + axes[2] * along.z;
}

Vec3 Grid::indexAt(Vec3 position) const {
    return indexStep(position - origin);
}

Vec3 Grid::indexStep(Vec3 displacement) const {
    const Vec3 along = alongAxes(displacement);
    return {along.x / voxel.x, along.y / voxel.y, along.z / voxel.z};
}

Vec3 Grid::middle() const {
    return position(lastIndex(size) / 2);
}

std::array<Vec3, 8> Grid::corners(double margin) const {
    std::array<Vec3, 8> result;
    for (int corner = 0; corner < 8; ++corner) {
        Vec3 index;
        for (int axis = 0; axis < 3; ++axis)
            index[axis] = (corner >> axis & 1) ? lastIndex(size)[axis] + margin : -margin;
        result[corner] = position(index);
    }
    return result;
}

Grid Grid::slab(Range planes) const {
    return {{size.columns, size.rows, planes.size()}, voxel, position({0, 0, static_cast<double>(planes.begin)}), axes};
}

}  // namespace tomodesk
