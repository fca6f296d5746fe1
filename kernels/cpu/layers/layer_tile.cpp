#include "kernels/cpu/layers/layer_tile.hpp"

#include <algorithm>

namespace tomodesk::cpu {

Index viewsToCopy(const LayeredTask& task) {
    constexpr Index leastBytes = Index{2} << 20;
    const Index bytes = std::max({task.stack.bytes() / 4, task.volume.bytes() / 4, leastBytes});
    const Index count = std::max<Index>(std::ssize(task.views), 1);
    const Index most = std::max<Index>(bytes / Shape{task.stack.columns, task.stack.rows + widestVector, 1}.bytes(), 1);
    return ceilDiv(count, ceilDiv(count, most));
}

void applyGains(const LayeredTask& task, const LayeredView& view, int axis, float* lines, Index pitch) {
    const Vec3f voxel = task.voxelFor(axis);
    const auto rows = static_cast<int>(task.stack.rows);
    for (int column = view.firstColumn; column < view.endColumn; ++column) {
        const LayeredView own = view;
        const RaySheet sheet(own, static_cast<float>(column));
        float* line = lines + column * pitch;
#pragma omp simd
        for (int row = 0; row < rows; ++row) line[row] *= sheet.gain(own, voxel, static_cast<float>(row));
    }
}

}  // namespace tomodesk::cpu
