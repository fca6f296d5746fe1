// The sheets of a batch of views, for back-projectors to search.
#pragma once

#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/projector/sheet.cuh"
#include "kernels/cuda/runtime/device.hpp"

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
        const int halfway = (along.x + along.y - 1) / 2;
        const float middle = own[halfway].across(slice);
        const auto firstPast = [&](float bound) {
            const auto isPast = [&](int column) { return (own[column].across(slice) >= bound) == rising; };
            // A flat detector keeps cross ratios, so three columns place all others. On a cylinder this is a guess.
            const float early = (bound - first) * (last - middle) * (halfway - along.x),
                        late = (last - bound) * (middle - first) * (along.y - 1 - halfway);
            const float share = __saturatef(early * reciprocal(early + late));
            int found = along.x + __float2int_ru(share * (along.y - 1 - along.x));
            if ((first >= bound) == rising) return along.x;
            if ((last >= bound) != rising) return along.y;
            if (isPast(found) & !isPast(max(found - 1, along.x))) return found;
            found = along.x;
            for (int step = 1 << (31 - __clz(along.y - along.x)); step > 0; step /= 2)
                if (const int tried = min(found + step, along.y); !isPast(tried - 1)) found = tried;
            return found;
        };
        return {firstPast(rising ? low : high), firstPast(rising ? high : low)};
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
