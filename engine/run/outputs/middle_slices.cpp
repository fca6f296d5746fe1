#include "engine/run/outputs/middle_slices.hpp"

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"

namespace tomodesk {
namespace {

/// The middle slices, by the axis that each is square to. A volume on disk is read once.
std::array<Array, 3> middleSlices(const Array& volume, Progress& progress) {
    const auto [columns, rows, planes] = volume.shape();
    const std::array slices{Array::allocate({1, rows, planes}), Array::allocate({columns, 1, planes}),
                            Array::allocate({columns, rows, 1})};
    forEachInOrder(planes, progress, [&](Index z) {
        const std::vector<float> plane = volume.planes({z, z + 1}).values();
        for (Index y = 0; y < rows; ++y) *slices[0].block().row(z, y) = plane[y * columns + columns / 2];
        std::copy_n(&plane[rows / 2 * columns], columns, slices[1].block().row(z, 0));
        if (z == planes / 2) slices[2].write(plane.data());
    });
    return slices;
}

SlicePanel panelOf(const Block& volume, Vec3 voxel, int across, int up, double pixel) {
    const Vector3<Index> size{volume.shape.columns, volume.shape.rows, volume.shape.planes};
    const auto pixels = [&](int axis) { return std::max<Index>(std::lround(size[axis] * voxel[axis] / pixel), 1); };
    SlicePanel panel{pixels(across), pixels(up)};
    Vector3<Index> at = size / 2;
    for (Index y = panel.height - 1; y >= 0; --y) {
        at[up] = (2 * y + 1) * size[up] / (2 * panel.height);
        for (Index x = 0; x < panel.width; ++x) {
            at[across] = (2 * x + 1) * size[across] / (2 * panel.width);
            const float value = volume.row(at.z, at.y)[at.x];
            panel.values.push_back(std::isfinite(value) ? value : 0);
        }
    }
    return panel;
}

}  // namespace

MiddleSlices middlePanels(const Array& volume, const Grid& grid, Index leastSide, Index mostSide, Progress& progress) {
    const Vec3 voxel = grid.voxel;
    const double longest =
        std::max({grid.size.columns * voxel.x, grid.size.rows * voxel.y, grid.size.planes * voxel.z});
    const double finest = std::min({voxel.x, voxel.y, voxel.z});
    const double pixel = std::max(finest / std::ceil(leastSide * finest / longest), longest / mostSide);
    const std::array slices = middleSlices(volume, progress);
    return {pixel,
            {panelOf(slices[2].block(), voxel, 0, 1, pixel), panelOf(slices[1].block(), voxel, 0, 2, pixel),
             panelOf(slices[0].block(), voxel, 1, 2, pixel)}};
}

std::pair<float, float> greyWindow(std::span<const SlicePanel> panels) {
    std::vector<float> all;
    for (const SlicePanel& panel : panels) all.insert(all.end(), panel.values.begin(), panel.values.end());
    const Index outliers = std::ssize(all) / 1000;
    const float low = ranked(all, outliers), high = ranked(all, std::ssize(all) - 1 - outliers);
    return high > low ? std::pair(low, high) : std::pair(ranked(all, 0), ranked(all, std::ssize(all) - 1));
}

}  // namespace tomodesk
