#include "engine/run/outputs/slices_picture.hpp"

#include <algorithm>
#include <array>

#include "engine/core/in_order.hpp"
#include "engine/core/quantile.hpp"
#include "engine/io/picture.hpp"

namespace tomodesk {
namespace {

constexpr Index gap = 8, leastSide = 256, mostSide = 4096;

struct Panel {
    Index width = 0, height = 0;
    /// The top row first.
    std::vector<float> values;
};

/// The middle slices, by the axis that each is square to. A volume on disk is read once.
std::array<Array, 3> middleSlices(const Array& volume) {
    const auto [columns, rows, planes] = volume.shape();
    const std::array slices{Array::allocate({1, rows, planes}), Array::allocate({columns, 1, planes}),
                            Array::allocate({columns, rows, 1})};
    Progress unheard;
    forEachInOrder(planes, unheard, [&](Index z) {
        const std::vector<float> plane = volume.planes({z, z + 1}).values();
        for (Index y = 0; y < rows; ++y) *slices[0].block().row(z, y) = plane[y * columns + columns / 2];
        std::copy_n(&plane[rows / 2 * columns], columns, slices[1].block().row(z, 0));
        if (z == planes / 2) slices[2].write(plane.data());
    });
    return slices;
}

Panel panelOf(const Block& volume, Vec3 voxel, int across, int up, double pixel) {
    const Vector3<Index> size{volume.shape.columns, volume.shape.rows, volume.shape.planes};
    const auto pixels = [&](int axis) { return std::max<Index>(std::lround(size[axis] * voxel[axis] / pixel), 1); };
    Panel panel{pixels(across), pixels(up)};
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

/// The values that become black and white. A few outliers don't count.
std::pair<float, float> greyWindow(std::span<const Panel> panels) {
    std::vector<float> all;
    for (const Panel& panel : panels) all.insert(all.end(), panel.values.begin(), panel.values.end());
    const Index outliers = std::ssize(all) / 1000;
    const float low = ranked(all, outliers), high = ranked(all, std::ssize(all) - 1 - outliers);
    return high > low ? std::pair(low, high) : std::pair(ranked(all, 0), ranked(all, std::ssize(all) - 1));
}

}  // namespace

void writeSlicesPicture(const std::filesystem::path& file, const Array& volume, const Grid& grid, bool overwrite) {
    const Vec3 voxel = grid.voxel;
    const double longest =
        std::max({grid.size.columns * voxel.x, grid.size.rows * voxel.y, grid.size.planes * voxel.z});
    const double finest = std::min({voxel.x, voxel.y, voxel.z});
    const double pixel = std::max(finest / std::ceil(leastSide * finest / longest), longest / mostSide);
    const std::array slices = middleSlices(volume);
    const std::array panels{panelOf(slices[2].block(), voxel, 0, 1, pixel),
                            panelOf(slices[1].block(), voxel, 0, 2, pixel),
                            panelOf(slices[0].block(), voxel, 1, 2, pixel)};
    const auto [black, white] = greyWindow(panels);
    const double scale = white > black ? 255 / (double{white} - black) : 0;
    const Index width = panels[0].width + panels[1].width + panels[2].width + 2 * gap;
    const Index height = std::max(panels[0].height, panels[1].height);
    std::vector<std::uint8_t> pixels(width * height);
    Index left = 0;
    for (const Panel& panel : panels) {
        const Index top = (height - panel.height) / 2;
        for (Index k = 0; k < std::ssize(panel.values); ++k)
            pixels[(top + k / panel.width) * width + left + k % panel.width] =
                static_cast<std::uint8_t>(std::clamp((panel.values[k] - black) * scale + 0.5, 0.0, 255.0));
        left += panel.width + gap;
    }
    writeGreyPng(file, pixels, width, overwrite);
}

}  // namespace tomodesk
