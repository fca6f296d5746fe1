#include "engine/volume/shape/resampling.hpp"

#include <numbers>

#include "engine/volume/shape/interpolation.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr double degree = std::numbers::pi / 180;

Vec3 turnedAbout(Vec3 vector, int axis, double degrees) {
    // So that quarter turns move voxels and blur nothing.
    const auto exact = [&](double value) { return std::fmod(degrees, 90) == 0 ? std::round(value) : value; };
    const double cosine = exact(std::cos(degrees * degree)), sine = exact(std::sin(degrees * degree));
    const int first = (axis + 1) % 3, second = (axis + 2) % 3;
    Vec3 turned = vector;
    turned[first] = cosine * vector[first] - sine * vector[second] + 0.0;
    turned[second] = sine * vector[first] + cosine * vector[second] + 0.0;
    return turned;
}

/// The least and the greatest index, along an axis of `within`, that the voxels of `grid` reach.
std::pair<double, double> reachOf(const Grid& grid, const Grid& within, int axis) {
    std::array<double, 8> indices;
    std::ranges::transform(grid.corners(0.5), indices.begin(), [&](Vec3 at) { return within.indexAt(at)[axis]; });
    const auto [least, most] = std::ranges::minmax(indices);
    return {least, most};
}

/// `to`, with its voxels divided until they are as fine as those of `from`, and without what lies outside that.
Grid subdivided(const Grid& to, const Grid& from) {
    const Vector3<Index> sides{to.size.columns, to.size.rows, to.size.planes};
    Vector3<Index> counts;
    Vec3 first;
    Grid fine = to;
    for (int axis = 0; axis < 3; ++axis) {
        const Index parts = samplesAcross(length(from.indexStep(to.axes[axis] * to.voxel[axis])));
        const auto [least, most] = reachOf(from, to, axis);
        const double all = 1.0 * sides[axis] * parts;
        const double begin = std::clamp(std::floor((least + 0.5) * parts), 0.0, all - 1);
        counts[axis] = static_cast<Index>(std::clamp(std::ceil((most + 0.5) * parts), begin + 1, all) - begin);
        first[axis] = (begin + 0.5) / parts - 0.5;
        fine.voxel[axis] /= parts;
    }
    fine.size = {counts.x, counts.y, counts.z};
    fine.origin = to.position(first);
    return fine;
}

}  // namespace

Grid turnedGrid(Grid grid, Vec3 degrees) {
    for (int axis = 0; axis < 3; ++axis) {
        grid.origin = turnedAbout(grid.origin, axis, degrees[axis]);
        for (Vec3& direction : grid.axes) direction = turnedAbout(direction, axis, degrees[axis]);
    }
    return grid;
}

Vec3 turnOnto(const std::array<Vec3, 3>& directions) {
    // They are the rows of Rz Ry Rx.
    const auto& [first, second, third] = directions;
    const double level = std::hypot(first.x, second.x), aboutY = std::atan2(-third.x, level);
    // After a quarter turn about y, the other two turn about one axis.
    if (level < 1e-8) return Vec3{std::atan2(-second.z, second.y), aboutY, 0} / degree;
    return Vec3{std::atan2(third.y, third.z), aboutY, std::atan2(second.x, first.x)} / degree;
}

Grid uprightGrid(const Grid& grid) {
    const Grid world;
    if (grid.axes == world.axes) return grid;
    Vec3 voxel;
    Vector3<Index> counts;
    for (int axis = 0; axis < 3; ++axis) {
        voxel[axis] = 1 / length(grid.indexStep(world.axes[axis]));
        for (const double own : {grid.voxel.x, grid.voxel.y, grid.voxel.z})
            if (std::abs(voxel[axis] / own - 1) < 1e-6) voxel[axis] = own;
        const auto [least, most] = reachOf(grid, world, axis);
        counts[axis] = static_cast<Index>(std::clamp(std::ceil((most - least) / voxel[axis] - 1e-3), 1.0, 1e15));
    }
    return Grid::centred({counts.x, counts.y, counts.z}, voxel, grid.middle());
}

Array resampled(const Array& values, const Grid& from, const Grid& to, float outside, const VolumeMemory& memory,
                Progress& progress) {
    require(values.shape() == from.size, "the values fill the grid");
    if (from == to) return values;
    if (from.axes == to.axes) return resampledAlongAxes(values, from, to, outside, memory, progress);
    const Grid fine = subdivided(to, from);
    if (fine.voxel == to.voxel) return sampledObliquely(values, from, to, outside, memory, progress);
    const Array samples = [&] {
        const Progress::Part part(progress, 0, 0.85);
        return sampledObliquely(values, from, fine, outside, memory, progress);
    }();
    const Progress::Part part(progress, 0.85, 1);
    return resampledAlongAxes(samples, fine, to, outside, memory, progress);
}

}  // namespace tomodesk
