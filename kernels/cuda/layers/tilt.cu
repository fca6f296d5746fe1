#include <algorithm>

#include "kernels/base/range.hpp"
#include "kernels/cuda/layers/layers.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int blockColumns = 64, blockRows = 4;

/// A thread to a tilted pixel.
template <bool Transposed>
__global__ __launch_bounds__(blockColumns* blockRows) void tiltPixels(const TiltMap* maps, Block upright, Block tilted,
                                                                      int firstView) {
    const int column = blockIdx.x * blockColumns + threadIdx.x, row = blockIdx.y * blockRows + threadIdx.y;
    const int view = firstView + blockIdx.z;
    if (column >= tilted.shape.columns || row >= tilted.shape.rows) return;
    float* image = upright.row(view, 0);
    float value = tilted.row(view, row)[column];
    forEachUprightPixel(maps[view], upright.shape, column, row, [&](Index at, float weight) {
        if constexpr (Transposed)
            atomicAdd(image + at, weight * value);
        else
            value += weight * image[at];
    });
    if constexpr (!Transposed) tilted.row(view, row)[column] = value;
}

}  // namespace

void tilt(Device& device, const TiltTask& task, Block upright, Block tilted, Progress& progress) {
    constexpr int instructionsPerPixel = 2000;
    const Shape shape = tilted.shape;
    const auto maps = device.upload(task.maps);
    const Index each =
        std::clamp<Index>(device.updatesPerLaunch(instructionsPerPixel) / shape.planeSize(), 1, mostBlocks);
    for (const Range views : Range{0, shape.planes}.split(each)) {
        launch(device, task.transposed ? tiltPixels<true> : tiltPixels<false>,
               {blocksOf(ceilDiv(shape.columns, blockColumns), ceilDiv(shape.rows, blockRows), views.size()),
                {blockColumns, blockRows}},
               maps.get(), upright, tilted, static_cast<int>(views.begin));
        device.pace(progress, static_cast<double>(views.end) / shape.planes);
    }
}

}  // namespace tomodesk::cuda
