#include "kernels/cpu/projector/sheets.hpp"

namespace tomodesk::cpu {
namespace {

/// Finite, so that the bounds of nothing still give numbers.
constexpr double farAway = 1e30;

struct Extremes {
    double low = farAway, high = -farAway;

    void add(double value) {
        low = lesser(low, value);
        high = greater(high, value);
    }
};

}  // namespace

Sheet::Sheet(const ProjectorLayout& layout, const RayView& view, Index column) {
    const float middleRow = 0.5f * static_cast<float>(layout.stack.rows - 1);
    const Ray middle = rayThrough(view, layout.stack, static_cast<float>(column), middleRow);
    Ray level = middle;
    level.origin.z = level.direction.z = 0;
    const Path path = pathOf(level, layout.voxel);
    axis = path.axis;
    levelLength = path.stepLength;
    slices = slicesCrossed(level, path, Vector3<Index>{layout.volume.columns, layout.volume.rows, 1}.as<int>());
    across = {path.start[1 - axis], path.step[1 - axis]};
    slicesPerVoxel = across.step == 0 ? farAway : 1 / across.step;

    const auto trend = [&](double origin, double direction) {
        const double step = direction / middle.direction[axis];
        return Trend{origin - step * middle.origin[axis], step};
    };
    const double originPerRow = view.origin.perRow.z, directionPerRow = view.direction.perRow.z;
    heightPerRow = trend(originPerRow, directionPerRow);
    height = trend(middle.origin.z - middleRow * originPerRow, middle.direction.z - middleRow * directionPerRow);
    rise = static_cast<float>(height.step * layout.voxel.z);
    risePerRow = static_cast<float>(heightPerRow.step * layout.voxel.z);
}

void Bundle::trace(const ProjectorLayout& layout, const RayView& rays, Index viewIndex, Range columnRange) {
    view = viewIndex;
    columns = columnRange;
    const std::array length{layout.volume.columns, layout.volume.rows};
    Extremes heights, atStart[2], atEnd[2];
    for (Index k = 0; k < columns.size(); ++k) {
        const Sheet& sheet = sheets_[k] = Sheet(layout, rays, columns.begin + k);
        if (sheet.slices.last < sheet.slices.first) continue;
        atStart[sheet.axis].add(sheet.across.start);
        atEnd[sheet.axis].add(sheet.across.at(length[sheet.axis]));
        for (const int slice : {sheet.slices.first, sheet.slices.last})
            for (const Index row : {Index{0}, layout.stack.rows - 1})
                heights.add(sheet.height.at(slice) + static_cast<double>(row) * sheet.heightPerRow.at(slice));
    }
    for (int axis = 0; axis < 2; ++axis) {
        const auto slices = static_cast<double>(length[axis]);
        lowest_[axis] = {atStart[axis].low, (atEnd[axis].low - atStart[axis].low) / slices};
        highest_[axis] = {atStart[axis].high, (atEnd[axis].high - atStart[axis].high) / slices};
    }
    const auto plane = [&](double z) { return static_cast<Index>(clamped<double>(z, 0, layout.volume.planes)); };
    planes = {plane(heights.low), plane(heights.high + 2)};
}

}  // namespace tomodesk::cpu
