// What both resamplings between rows and labels share. A block has 32 columns of a view and one chunk of labels in all
// layers of a pass, and keeps the rows that those touch in shared memory.
#pragma once

#include "kernels/cuda/layers/passes.hpp"
#include "kernels/cuda/runtime/launch.cuh"

namespace tomodesk::cuda::layered {

constexpr int tileThreads = 256, tileWarps = tileThreads / 32, tileColumns = 32;

inline dim3 tilesOf(const Pass& pass) {
    return blocksOf(ceilDiv(pass.columns, tileColumns), pass.chunks, pass.viewCount);
}

__device__ inline Extent overWarp(Extent extent) {
    for (int lanes = 16; lanes > 0; lanes /= 2)
        extent = {fminf(extent.low, __shfl_xor_sync(allLanes, extent.low, lanes)),
                  fmaxf(extent.high, __shfl_xor_sync(allLanes, extent.high, lanes))};
    return extent;
}

/// The rows from `firstRow` on that lie under the labels from `first` to `last`, for the 32 sheets of a warp.
__device__ inline int2 rowsUnderLabels(const Pass& pass, const LayeredView& view, const RaySheet& sheet, int first,
                                       int last, int firstRow) {
    constexpr float rounding = 0.01f;
    Extent found;
    for (const int layer : {pass.firstLayer, pass.firstLayer + pass.layerCount - 1}) {
        const Ladder rows = sheet.rowsOfLabels(view, pass.layers, pass.layers.middle(layer));
        found.add(rows(first), rounding);
        found.add(rows(last), rounding);
    }
    found = overWarp(found);
    return {__float2int_rd(clamped<float>(found.low, firstRow, pass.rows)),
            __float2int_rd(clamped<float>(found.high + 1, firstRow, pass.rows))};
}

}  // namespace tomodesk::cuda::layered
