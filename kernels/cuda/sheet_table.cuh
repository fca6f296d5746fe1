// The sheets of a batch of views, for back-projectors to search.
#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/cuda/sheet.cuh"

namespace tomodesk::cuda {

struct SheetTable {
    Sheet* sheets;       ///< [view][column]
    int2* columnsAlong;  ///< for each view and axis, the first column that advances along it and the one past the last
    int count, columns;

    /// The columns of a view that advance along `axis` and cross a slice between `low` and `high`.
    __device__ int2 crossing(int view, int axis, float slice, float low, float high) const {
        const Sheet* own = sheets + view * columns;
        const int2 along = columnsAlong[2 * view + axis];
        if (along.x >= along.y) return {};
        // The crossings are in order.
        const float first = own[along.x].across(slice), last = own[along.y - 1].across(slice);
        if (fmaxf(first, last) < low || fminf(first, last) >= high) return {};
        const bool rising = first <= last;
        const float bounds[2] = {rising ? low : high, rising ? high : low};
        // Two searches side by side, so that their loads overlap.
        int firstPast[2] = {along.x, along.x};
        for (int step = 1 << (31 - __clz(along.y - along.x)); step > 0; step /= 2)
#pragma unroll
            for (int k = 0; k < 2; ++k) {
                const int tried = min(firstPast[k] + step, along.y);
                if ((own[tried - 1].across(slice) >= bounds[k]) != rising) firstPast[k] = tried;
            }
        return {firstPast[0], firstPast[1]};
    }
};

/// Of the ray at (column, row, view).
struct StepLength {
    SheetTable table;
    float middleRow, voxelHeight;

    __device__ float operator()(Vector3<int> at) const {
        return table.sheets[at.z * table.columns + at.x].stepLength(at.y - middleRow, voxelHeight);
    }
};

/// Owns the table of a task's views.
class ListedSheets {
public:
    ListedSheets(Device& device, const ProjectorTask& task);

    const SheetTable& table() const { return table_; }

private:
    Buffer<Sheet> sheets_;
    Buffer<int2> columnsAlong_;
    SheetTable table_;
};

}  // namespace tomodesk::cuda
