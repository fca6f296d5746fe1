#pragma once

#include "kernels/shared/joseph.hpp"

namespace tomodesk::cuda {

/// The rays of one column of an upright detector. They lie in a vertical sheet and advance along one axis, x or y.
/// The ray `down` rows below the middle crosses slice i at `across(i)` along the other, and at a height that is
/// linear in both.
struct alignas(16) Sheet {
    float start, step;
    float height, rise;
    float heightPerRow, risePerRow;
    float levelStepSquared;  ///< mm^2
    int axis;

    TOMODESK_HD float across(float slice) const { return std::fma(slice, step, start); }
    TOMODESK_HD float middleHeight(float slice) const { return std::fma(slice, rise, height); }
    TOMODESK_HD float rowHeight(float slice) const { return std::fma(slice, risePerRow, heightPerRow); }
    __device__ float stepLength(float down, float voxelHeight) const {
        const float up = fmaf(down, risePerRow, rise) * voxelHeight, squared = fmaf(up, up, levelStepSquared);
        return squared * rsqrtf(squared);
    }
};

TOMODESK_HD float middleRow(Shape stack) {
    return 0.5f * static_cast<float>(stack.rows - 1);
}

TOMODESK_HD Sheet sheetOf(const ProjectorLayout& layout, const RayView& view, int column) {
    const Ray ray = rayThrough(view, layout.stack, static_cast<float>(column), middleRow(layout.stack));
    const int axis = dominantAxis({ray.direction.x, ray.direction.y, 0}), other = 1 - axis;
    const float ahead = ray.direction[axis], from = ray.origin[axis];
    const float step = ray.direction[other] / ahead, rise = ray.direction.z / ahead,
                risePerRow = view.direction.perRow.z / ahead;
    const float sideways = step * layout.voxel[other];
    return {ray.origin[other] - step * from,
            step,
            ray.origin.z - rise * from,
            rise,
            view.origin.perRow.z - risePerRow * from,
            risePerRow,
            layout.voxel[axis] * layout.voxel[axis] + sideways * sideways,
            axis};
}

/// A volume as the rays that advance along `axis` meet it: slices, each with an `across` and an `up` direction.
struct SlicedVolume {
    float* data;
    int slices, across, up;
    Index sliceStride, acrossStride, upStride;

    static SlicedVolume of(Block volume, int axis) {
        const auto size = Vector3<Index>{volume.shape.columns, volume.shape.rows, volume.shape.planes}.as<int>();
        const Vector3<Index> stride{1, volume.shape.columns, volume.planeStride};
        const int p = axis == 0 ? 1 : 0, q = axis == 2 ? 1 : 2;
        return {volume.data, size[axis], size[p], size[q], stride[axis], stride[p], stride[q]};
    }
};

}  // namespace tomodesk::cuda
