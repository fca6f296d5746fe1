// Weighting, and filtering by cuFFT, a few views at a time so that the passes meet in the L2 cache.
#include <algorithm>
#include <bit>

#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/fbp/filter_tables.hpp"
#include "kernels/cuda/fbp/fused_filter.cuh"
#include "kernels/cuda/fbp/outliers.hpp"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 256;

/// The rows of some views, padded for the transform. Rows past the last view fill the plan's batch.
struct PaddedRows {
    float* data;
    int stride, firstView, views;
};

/// A block to a row.
template <Resampling Kind>
__global__ __launch_bounds__(threads) void weighRows(FilterLayout layout, Weights weights, Block measured,
                                                     PaddedRows padded) {
    layout.resampling = Kind;
    const int rows = layout.upright.rows, columns = layout.upright.columns, row = blockIdx.x % rows;
    float* __restrict__ line = padded.data + Index{blockIdx.x} * padded.stride;
    int filled = 0;
    if (static_cast<int>(blockIdx.x / rows) < padded.views) {
        const int index = padded.firstView + blockIdx.x / rows;
        FilterView view = weights.views[index];
        view.weight *= weights.scale.gain();
        const float* columnWeights = weights.columns + index * weights.columnStride;
        const float* image = measured.row(index, 0);
        filled = layout.edgePadding > 0 ? layout.fftLength : columns;
#pragma unroll 4
        for (int column = threadIdx.x; column < columns; column += threads)
            line[column] = paddedValue(layout, view, columnWeights, image, measured.shape, column, row);
        for (int position = columns + threadIdx.x; position < filled; position += threads)
            line[position] = paddedValue(layout, view, columnWeights, image, measured.shape, position, row);
    }
    for (int position = filled + threadIdx.x; position < padded.stride; position += threads) line[position] = 0;
}

__global__ __launch_bounds__(threads) void multiplySpectra(float2* spectra, const float* __restrict__ response,
                                                           int frequencies, float gain) {
    float2* spectrum = spectra + Index{blockIdx.x} * frequencies;
    for (int first = threadIdx.x; first < frequencies; first += 4 * threads) {
        float2 values[4];
#pragma unroll
        for (int k = 0; k < 4; ++k)
            if (first + k * threads < frequencies) values[k] = spectrum[first + k * threads];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            if (first + k * threads >= frequencies) break;
            const float factor = response[first + k * threads] * gain;
            spectrum[first + k * threads] = {values[k].x * factor, values[k].y * factor};
        }
    }
}

/// A block to a row of texels.
__global__ __launch_bounds__(threads) void packTexels(PaddedRows padded, Shape shape, Precision precision,
                                                      unsigned* __restrict__ texels, int pitch) {
    const int rows = shape.rows, view = blockIdx.x / (rows + 1), row = static_cast<int>(blockIdx.x % (rows + 1)) - 1;
    const float* __restrict__ line = padded.data + (Index{view} * rows + row) * padded.stride;
#pragma unroll 4
    for (int column = threadIdx.x; column < pitch; column += threads) {
        const bool inside = column < shape.columns, fast = precision == Precision::fast;
        const float here = inside && row >= 0 ? line[column] : 0;
        const float below = fast && inside && row + 1 < rows ? line[column + padded.stride] : 0;
        texels[Index{blockIdx.x} * pitch + column] = fast ? meanAndDifference(here, below) : __float_as_uint(here);
    }
}

/// No filtered value exceeds the largest measured one by more than this factor.
float largestGain(const FilterTask& task) {
    float view = 0, column = 0;
    for (const FilterView& each : task.views) view = std::max(view, std::abs(each.weight));
    for (const float each : task.columnWeights) column = std::max(column, std::abs(each));
    constexpr double cubicOvershoot = 1.57;
    const double gain = absoluteSumOfKernel(task.response) * view * column * cubicOvershoot;
    return gain > 0 ? static_cast<float>(gain) : 1;
}

}  // namespace

void filterRows(Device& device, RowTransforms& transforms, const FilterTask& task, Block measured, Precision precision,
                FilteredImages& images, Progress& progress) {
    const FilterLayout& layout = task.layout;
    const Shape shape = layout.upright;
    if (precision == Precision::fast) {
        images.largest = largestMagnitude(device, measured);
        images.target = FilteredImages::largestValue / largestGain(task);
        if (outliersSpoilHalves(device, measured, images.largest.get())) {
            images.largest.reset();
            precision = Precision::exact;
        }
    }
    images.shape = shape;
    images.precision = precision;
    // So aligned, any view can start a texture.
    images.pitch = roundUp(shape.columns, static_cast<Index>(device.properties().textureAlignment / sizeof(unsigned)));
    images.texels = device.allocate<unsigned>(images.pitch * images.texelRows() * shape.planes);
    const auto views = device.upload(task.views);
    const auto columnWeights = device.upload(task.columnWeights);
    const Weights weights{
        views.get(), columnWeights.get(), task.columnWeightStride(), {images.largest.get(), images.target}};

    if (precision == Precision::fast && filterInOnePass(device, task, weights, measured, images))
        return device.pace(progress, 1);

    const auto response = device.upload(task.response);
    const int stride = layout.fftLength + 2;
    // cuFFT's workspace is as large again.
    const Index chunkBytes = std::min<Index>(device.properties().l2CacheSize, device.scratchFor(0)) / 2;
    const Index viewsEach = std::clamp<Index>(chunkBytes / Shape{stride, shape.rows, 1}.bytes(), 1, shape.planes);
    // Rounded, so that slabs and previews of many heights share a few plans.
    const auto usedRows = static_cast<unsigned>(viewsEach * shape.rows);
    const auto batchRows = static_cast<int>(roundUp(usedRows, std::max(std::bit_floor(usedRows) / 8, 1u)));
    const RowTransform& transform = transforms.get(device, layout.fftLength, batchRows);
    const auto rows = device.allocate<float>(Index{stride} * batchRows);
    const auto weigh = layout.resampling == Resampling::shift  ? weighRows<Resampling::shift>
                       : layout.resampling == Resampling::flat ? weighRows<Resampling::flat>
                                                               : weighRows<Resampling::cylindrical>;
    for (const Range part : Range{0, shape.planes}.split(viewsEach)) {
        const PaddedRows padded{rows.get(), stride, static_cast<int>(part.begin), static_cast<int>(part.size())};
        launch(device, weigh, {blocksOf(batchRows), threads}, layout, weights, measured, padded);
        transform.forward(rows.get());
        launch(device, multiplySpectra, {blocksOf(part.size() * shape.rows), threads},
               reinterpret_cast<float2*>(rows.get()), response.get(), stride / 2, 1.f / layout.fftLength);
        transform.inverse(rows.get());
        launch(device, packTexels, {blocksOf(part.size() * images.texelRows()), threads}, padded, shape, precision,
               images.view(part.begin), static_cast<int>(images.pitch));
    }
    device.pace(progress, 1);
}

}  // namespace tomodesk::cuda
