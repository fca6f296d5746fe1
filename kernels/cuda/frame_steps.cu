#include <algorithm>
#include <bit>

#include "kernels/base/range.hpp"
#include "kernels/cuda/frame_steps.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda {
namespace {

constexpr int threads = 128, perThread = 4;

/// A block to a row.
template <class Step>
__global__ __launch_bounds__(threads) void makeRows(Step step, FrameOperands operands) {
    const int row = static_cast<int>(blockIdx.x), columns = static_cast<int>(operands.to.shape.columns);
    for (Index view = blockIdx.y; view < operands.to.shape.planes; view += gridDim.y) {
        const auto pixel = step.row(operands, view, row);
        const int margin = step.margin(operands.views[view]);
        float* to = operands.to.row(view, row);
        for (int first = static_cast<int>(threadIdx.x); first < columns; first += perThread * threads) {
            // All loads come before any store, since the compiler must assume that the arrays overlap.
            float values[perThread] = {};
#pragma unroll
            for (int k = 0; k < perThread; ++k) {
                const int column = first + k * threads;
                if (column >= margin && column < columns - margin)
                    values[k] = pixel(column, false);
                else if (column < columns)
                    values[k] = pixel(column, true);
            }
#pragma unroll
            for (int k = 0; k < perThread; ++k)
                if (first + k * threads < columns) storePixel<Step>(values[k], to + first + k * threads);
        }
    }
}

/// A thread to a column.
__global__ __launch_bounds__(threads) void filterColumns(RetrievePhase filter, int fftLength, Block spectra) {
    const int column = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    if (column < spectra.shape.columns) filterSpectra<1>(filter, fftLength, spectra, blockIdx.y, column);
}

template <class Step>
void run(const Device& device, const Step& step, const FrameOperands& operands) {
    const Shape shape = operands.to.shape;
    launch(device, makeRows<Step>, {blocksOf(shape.rows, std::min(shape.planes, mostBlocks)), threads}, step, operands);
}

Block viewsOf(const Block& block, Range views) {
    return {block.row(views.begin, 0), {block.shape.columns, block.shape.rows, views.size()}, block.planeStride};
}

void retrievePhase(const Device& device, RowTransforms& transforms, RetrievePhase filter,
                   const FrameOperands& operands) {
    const int length = filter.fftLength(operands.from.shape.columns);
    const Index stride = length + 2, rows = operands.from.shape.rows, views = operands.from.shape.planes;
    // The rest is for the last transform's overhang, and for cuFFT's workspace.
    const Index roomRows = std::max<Index>(device.scratchFor(0) / 2 / Shape{stride, 1, 1}.bytes(), 1);
    const Index viewsEach = std::clamp<Index>(roomRows / rows, 1, std::min(views, mostBlocks));
    // A power of two, so that blocks of many heights share a few plans.
    const Index batchRows = std::bit_floor(static_cast<unsigned>(std::clamp<Index>(viewsEach * rows / 2, 1, 2048)));
    const RowTransform& transform = transforms.get(device, length, static_cast<int>(batchRows));
    const auto buffer = device.zeros<float>(stride * roundUp(viewsEach * rows, batchRows));
    for (const Range part : Range{0, views}.split(viewsEach)) {
        const Block padded{buffer.get(), {stride, rows, part.size()}, stride * rows};
        const Index usedRows = rows * part.size();
        run(device, PadTransmission{{}, length}, {viewsOf(operands.from, part), padded, {}, operands.views});
        for (Index row = 0; row < usedRows; row += batchRows) transform.forward(buffer.get() + row * stride);
        launch(device, filterColumns, {blocksOf(ceilDiv(stride, threads), part.size()), threads}, filter, length,
               padded);
        for (Index row = 0; row < usedRows; row += batchRows) transform.inverse(buffer.get() + row * stride);
        run(device, UnpadIntegrals{}, {padded, viewsOf(operands.to, part), {}, operands.views, operands.firstRow});
        // The overhang grows with each transform, and cuFFT may mix the rounding of neighbouring rows.
        TOMODESK_CHECK(cudaMemsetAsync(buffer.get() + usedRows * stride, 0,
                                       Shape{stride, roundUp(usedRows, batchRows) - usedRows, 1}.bytes(),
                                       device.stream()));
    }
}

}  // namespace

void correct(const Device& device, RowTransforms& transforms, const FrameStep& step, const FrameOperands& operands) {
    std::visit(
        [&]<class Step>(const Step& chosen) {
            if constexpr (std::is_same_v<Step, RetrievePhase>)
                retrievePhase(device, transforms, chosen, operands);
            else
                run(device, chosen, operands);
        },
        step);
}

}  // namespace tomodesk::cuda
