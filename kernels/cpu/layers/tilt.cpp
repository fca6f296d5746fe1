#include "kernels/cpu/layers/layers.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk::cpu {

void tilt(const TiltTask& task, const Block& upright, const Block& tilted, Progress& progress) {
    forEachTask(tilted.shape.planes, progress, [&](Index view) {
        const TiltMap map = task.maps[view];
        float* image = upright.row(view, 0);
        for (int row = 0; row < tilted.shape.rows; ++row) {
            float* line = tilted.row(view, row);
            for (int column = 0; column < tilted.shape.columns; ++column) {
                float value = line[column];
                if (task.transposed) {
                    forEachUprightPixel(map, upright.shape, column, row,
                                        [&](Index at, float weight) { image[at] += weight * value; });
                } else {
                    forEachUprightPixel(map, upright.shape, column, row,
                                        [&](Index at, float weight) { value += weight * image[at]; });
                    line[column] = value;
                }
            }
        }
    });
}

}  // namespace tomodesk::cpu
