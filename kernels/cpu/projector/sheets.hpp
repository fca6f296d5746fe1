// In an upright view, the rays of a detector column form a vertical sheet. They share their path across the slices.
#pragma once

#include <array>

#include "kernels/cpu/lines.hpp"
#include "kernels/shared/joseph.hpp"

namespace tomodesk::cpu {

/// A linear function of a slice's number.
struct Trend {
    double start, step;

    double at(Index slice) const { return start + static_cast<double>(slice) * step; }
};

struct Sheet {
    Sheet() = default;
    Sheet(const ProjectorLayout& layout, const RayView& view, Index column);

    /// The slices in which it touches a box, whatever their heights.
    Range slicesIn(const Box& box) const {
        const Range along = axis == 0 ? box.columns : box.rows, sideways = axis == 0 ? box.rows : box.columns;
        const double enters = (static_cast<double>(sideways.begin - 1) - across.start) * slicesPerVoxel + 1;
        const double leaves = (static_cast<double>(sideways.end) - across.start) * slicesPerVoxel + 1;
        const auto low = static_cast<double>(greater<Index>(along.begin, slices.first));
        const auto high = static_cast<double>(lesser<Index>(along.end, slices.last + 1));
        return {static_cast<Index>(clamped(lesser(enters, leaves), low, high)),
                static_cast<Index>(clamped(greater(enters, leaves), low, high))};
    }

    /// In mm, from a slice to the next.
    float stepLength(int row) const {
        const float up = rise + static_cast<float>(row) * risePerRow;
        return std::sqrt(levelLength * levelLength + up * up);
    }

    int axis;  ///< 0 or 1
    SliceSpan slices;
    /// The position along the other level axis, that of row 0 along z, and the distance between rows along z.
    Trend across, height, heightPerRow;
    double slicesPerVoxel;  ///< 1 / across.step
    float levelLength, rise, risePerRow;
};

/// The sheets of neighbouring columns, with bounds that spare most of them a look at most boxes.
struct Bundle {
    static constexpr Index capacity = 16;

    void trace(const ProjectorLayout& layout, const RayView& rays, Index viewIndex, Range columnRange);
    std::span<const Sheet> sheets() const { return std::span(sheets_).first(columns.size()); }

    bool mayTouch(const Box& box) const {
        const auto passes = [this](int axis, Range along, Range sideways) {
            const Trend low = lowest_[axis], high = highest_[axis];
            return lesser(low.at(along.begin), low.at(along.end)) < static_cast<double>(sideways.end) &&
                   greater(high.at(along.begin), high.at(along.end)) > static_cast<double>(sideways.begin - 1);
        };
        return planes.begin < box.planes.end && box.planes.begin < planes.end &&
               (passes(0, box.columns, box.rows) || passes(1, box.rows, box.columns));
    }

    Index view;
    Range columns;
    Range planes;  ///< that its rays can touch

private:
    std::array<Trend, 2> lowest_, highest_;
    std::array<Sheet, capacity> sheets_;
};

}  // namespace tomodesk::cpu
