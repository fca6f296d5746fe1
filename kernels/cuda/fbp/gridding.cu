// The Fourier method's passes around its spreading. Each takes one pair of slices, so that they meet in the L2 cache.
#include "kernels/base/range.hpp"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/spectral_lines.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 256, tileSide = 32, tileThreads = 8;

struct Views {
    GriddingLayout layout;
    const GriddedView* all;
    const int* order;
};

/// A block to a line.
__global__ __launch_bounds__(threads) void placeRows(Views views, Texels texels, int slice, int slices,
                                                     float2* __restrict__ lines) {
    const int index = views.order[blockIdx.x], period = views.layout.period;
    const GriddedView view = views.all[index];
    const int firstPlace = placeOf(view.firstColumn, view.middle, period);
    const float row = fmaf(slice, views.layout.rowStep, views.layout.firstRow);
    const float nextRow = slice + 1 < slices ? fmaf(slice + 1, views.layout.rowStep, views.layout.firstRow) : -2;
#pragma unroll 4
    for (int place = threadIdx.x; place < period; place += threads) {
        const int column = view.firstColumn + place - firstPlace + (place < firstPlace ? period : 0);
        const int used = column < view.endColumn ? column : -1;
        lines[Index{blockIdx.x} * period + place] = {texels.at(index, used, row), texels.at(index, used, nextRow)};
    }
}

/// A block to a line.
__global__ __launch_bounds__(threads) void shapeSpectra(Views views, const float2* __restrict__ lines,
                                                        const float* __restrict__ response,
                                                        float2* __restrict__ spectra) {
    const int period = views.layout.period, last = views.layout.lastFrequency;
    const float perFrequency = 6.28318531f * views.all[views.order[blockIdx.x]].fraction / period;
    lines += Index{blockIdx.x} * period;
    spectra += Index{blockIdx.x} * views.layout.frequencies() + last;
#pragma unroll 4
    for (int k = static_cast<int>(threadIdx.x) - last; k <= last; k += threads) {
        const float2 value = lines[k < 0 ? k + period : k];
        const float cosine = response[abs(k)] * __cosf(perFrequency * k),
                    sine = response[abs(k)] * __sinf(perFrequency * k);
        spectra[k] = {value.x * cosine - value.y * sine, value.x * sine + value.y * cosine};
    }
}

/// From [x][y] to [y][x], with only the volume's rows.
__global__ __launch_bounds__(tileSide* tileThreads) void turnPlane(const float2* __restrict__ plane, int cellsX,
                                                                   int cellsY, int rows, float2* __restrict__ lines) {
    __shared__ float2 tile[tileSide][tileSide + 1];
    const int firstY = blockIdx.x * tileSide, firstX = blockIdx.y * tileSide;
    const int place = placeOf(firstY + threadIdx.x, rows / 2, cellsY);
#pragma unroll
    for (int k = 0; k < tileSide; k += tileThreads)
        if (const int x = firstX + k + threadIdx.y; x < cellsX)
            tile[k + threadIdx.y][threadIdx.x] = plane[Index{x} * cellsY + place];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < tileSide; k += tileThreads)
        if (const int x = firstX + threadIdx.x, y = firstY + k + threadIdx.y; x < cellsX && y < rows)
            lines[Index{y} * cellsX + x] = tile[threadIdx.x][k + threadIdx.y];
}

struct Gains {
    const float *alongX, *alongY;
    HalfScale scale;
};

/// A block to a row of voxels.
__global__ __launch_bounds__(threads) void storeSlices(const float2* __restrict__ lines, int cellsX, Gains gains,
                                                       Block volume, int slice, Write write) {
    const int columns = volume.shape.columns, y = blockIdx.x;
    const float rowGain = gains.alongY[y] / gains.scale.gain();
    float* row = volume.row(slice, y);
#pragma unroll 4
    for (int x = threadIdx.x; x < columns; x += threads) {
        const float2 value = lines[Index{y} * cellsX + x - columns / 2 + (x < columns / 2 ? cellsX : 0)];
        const float gain = rowGain * gains.alongX[x];
        store(row + x, gain * value.x, write);
        if (slice + 1 < volume.shape.planes) store(row + volume.planeStride + x, gain * value.y, write);
    }
}

}  // namespace

void backprojectByGridding(Device& device, RowTransforms& transforms, const FilteredImages& images,
                           const GriddingTask& task, Block volume, Write write, Progress& progress) {
    const GriddingLayout& layout = task.layout;
    const auto count = static_cast<int>(task.views.size()), rows = static_cast<int>(volume.shape.rows),
               slices = static_cast<int>(volume.shape.planes);
    const SpectralLines lines(device, task);
    const auto all = device.upload(task.views);
    const auto response = device.upload(task.response), gainsX = device.upload(task.gainsX),
               gainsY = device.upload(task.gainsY);
    const Views views{layout, all.get(), lines.views()};
    const Texels texels = Texels::of(images, 0);

    const Index pairs = lesser(task.pairs, ceilDiv(slices, 2)), spectrumSize = Index{count} * layout.frequencies(),
                planeSize = Index{layout.cellsX} * layout.cellsY;
    const auto spectra = device.allocate<float2>(pairs * spectrumSize),
               planes = device.allocate<float2>(pairs * planeSize),
               passing = device.allocate<float2>(greater(Index{count} * layout.period, Index{rows} * layout.cellsX));
    for (const Range some : Range{0, ceilDiv(slices, 2)}.split(pairs)) {
        const auto sliceOf = [&](Index pair) { return static_cast<int>(2 * (some.begin + pair)); };
        for (Index pair = 0; pair < some.size(); ++pair) {
            launch(device, placeRows, {blocksOf(count), threads}, views, texels, sliceOf(pair), slices, passing.get());
            transforms.transform(device, passing.get(), layout.period, count);
            launch(device, shapeSpectra, {blocksOf(count), threads}, views, passing.get(), response.get(),
                   spectra.get() + pair * spectrumSize);
        }
        lines.spread(device, spectra.get(), planes.get(), static_cast<int>(some.size()));
        for (Index pair = 0; pair < some.size(); ++pair) {
            float2* plane = planes.get() + pair * planeSize;
            transforms.transform(device, plane, layout.cellsY, layout.cellsX);
            launch(device, turnPlane,
                   {blocksOf(ceilDiv(rows, tileSide), ceilDiv(layout.cellsX, tileSide)), {tileSide, tileThreads}},
                   plane, layout.cellsX, layout.cellsY, rows, passing.get());
            transforms.transform(device, passing.get(), layout.cellsX, rows);
            launch(device, storeSlices, {blocksOf(rows), threads}, passing.get(), layout.cellsX,
                   Gains{gainsX.get(), gainsY.get(), texels.scale}, volume, sliceOf(pair), write);
        }
        device.pace(progress, lesser(2.0 * some.end / slices, 1.0));
    }
}

}  // namespace tomodesk::cuda
