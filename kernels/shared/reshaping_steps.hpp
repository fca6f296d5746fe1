// Steps that give frames of line integrals other rows or more columns, for host and device.
#pragma once

#include "kernels/shared/frame_operands.hpp"

namespace tomodesk {

/// Row j is the mean of the frame over `span` rows about the position first + j step, as far as the frame reaches.
/// A position beyond the frame counts as its edge.
struct AverageRows : PixelStep {
    double first = 0, step = 1, span = 1;

    /// The rows from `begin` up to `end` count, each by its share of the stretch from `top` to `bottom`.
    struct Window {
        int begin, end;
        float top, bottom;

        TOMODESK_HD float weight(int row) const {
            const auto above = static_cast<float>(row - begin);
            return (lesser(bottom, above + 1) - greater(top, above)) / (bottom - top);
        }
    };

    TOMODESK_HD Window window(Index row, Index rows) const {
        constexpr double rounding = 1e-6;
        const double middle = clamped(first + row * step + 0.5, 0.0, 1.0 * rows);
        const double top = greater(middle - span / 2, 0.0), bottom = lesser(middle + span / 2, 1.0 * rows);
        const int begin = static_cast<int>(top + rounding);
        return {begin, static_cast<int>(bottom - rounding) + 1, static_cast<float>(top - begin),
                static_cast<float>(bottom - begin)};
    }

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const Window rows = window(row, o.from.shape.rows);
        const float* frame = o.from.row(view, 0);
        const Index width = o.from.shape.columns;
        return [=](int column, bool) {
            float sum = 0;
            for (int line = rows.begin; line < rows.end; ++line)
                sum += rows.weight(line) * frame[line * width + column];
            return sum;
        };
    }
};

/// Continues each row on both sides as the shadow of a round sample about the axis, whose square falls in proportion to
/// the square of a ray's distance from the axis. A row that ends in air is continued by air.
struct ContinueRows : PixelStep {
    /// The columns that are added before the first.
    int before = 0;
    /// As in DetectorAtAxis, among the columns of the result.
    float axis = 0, width = 1, bend = 0;
    /// Of the sample. It is taken to be denser where it would else reach past the radius.
    float radius = 0, attenuation = 0;

    TOMODESK_HD float squaredDistance(int column) const {
        const float along = (static_cast<float>(column) - axis) * width;
        return along * along / (1 + bend * along * along);
    }

    /// A function of the columns past `edge`, which holds `value`.
    TOMODESK_HD auto beyond(int edge, float value) const {
        const ContinueRows step = *this;
        const float start = squaredDistance(edge);
        const float fall =
            greater(4 * attenuation * attenuation, value * value / greater(radius * radius - start, width * width));
        return [=](int column) {
            const float further = greater(step.squaredDistance(column) - start, 0.f);
            return copysignf(sqrtf(greater(value * value - fall * further, 0.f)), value);
        };
    }

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, row);
        const int first = before, last = before + static_cast<int>(o.from.shape.columns) - 1;
        const auto left = beyond(first, line[0]);
        const auto right = beyond(last, line[last - first]);
        return [=](int column, bool) {
            return column < first ? left(column) : column > last ? right(column) : line[column - first];
        };
    }
};

}  // namespace tomodesk
