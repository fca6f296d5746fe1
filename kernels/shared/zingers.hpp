#pragma once

#include "kernels/shared/frame_operands.hpp"

namespace tomodesk {

TOMODESK_HD float medianOf(float a, float b, float c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

struct SortedThree {
    float low, middle, high;

    TOMODESK_HD SortedThree(float a, float b, float c)
        : low(lesser(lesser(a, b), c)), middle(medianOf(a, b, c)), high(greater(greater(a, b), c)) {}
};

/// Replaces bright spots of up to 2 x 2 pixels by the median of the nine pixels around. A pixel between two bright
/// neighbours lies on a line or an edge, and stays.
struct RemoveZingers : PixelStep {
    /// How much brighter than its surroundings a spot must be, as a share of them, beside twice their spread.
    float threshold = 0;
    /// The frames are line integrals, in which bright is low.
    bool logarithmic = false;

    TOMODESK_HD static int margin(const ViewTerms& /*view*/) { return 2; }

    TOMODESK_HD static int mirrored(int index, int count) {
        return clamped(index < 0 ? -index : index >= count ? 2 * count - 2 - index : index, 0, count - 1);
    }

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const int columns = static_cast<int>(o.from.shape.columns), rows = static_cast<int>(o.from.shape.rows);
        const float* line = o.from.row(view, o.firstRow + row);
        const float* above = o.from.row(view, mirrored(o.firstRow + row - 1, rows));
        const float* below = o.from.row(view, mirrored(o.firstRow + row + 1, rows));
        // A frame of one row has its neighbours two to each side.
        const int wide = rows == 1 ? 2 : 1, narrow = wide - 1;
        const float sign = logarithmic ? -1.f : 1.f;
        const float share = logarithmic ? 0.f : threshold, least = logarithmic ? threshold : 0.f;
        return [=](int column, bool nearSide) {
            const auto at = [=](const float* values, int step) {
                return sign * values[nearSide ? mirrored(column + step, columns) : column + step];
            };
            const float a = at(above, -wide), b = at(above, -narrow), c = at(above, wide);
            const float d = at(line, -1), own = at(line, 0), e = at(line, 1);
            const float f = at(below, -wide), g = at(below, narrow), h = at(below, wide);
            const float ridge = greater(greater(lesser(a, h), lesser(b, g)), greater(lesser(c, f), lesser(d, e)));
            const SortedThree top(a, b, c), level(d, own, e), bottom(f, g, h);
            const float lowest = lesser(lesser(top.low, level.low), bottom.low);
            const float median = medianOf(greater(greater(top.low, level.low), bottom.low),
                                          medianOf(top.middle, level.middle, bottom.middle),
                                          lesser(lesser(top.high, level.high), bottom.high));
            return sign * (own - ridge > least + share * ridge + 2 * (ridge - lowest) ? median : own);
        };
    }
};

}  // namespace tomodesk
