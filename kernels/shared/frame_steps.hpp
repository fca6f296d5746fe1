// The steps from a detector's counts to line integrals, for host and device. docs/guide/corrections.md orders them.
#pragma once

#include <span>
#include <variant>

#include "kernels/shared/phase_retrieval.hpp"
#include "kernels/shared/reshaping_steps.hpp"
#include "kernels/shared/zingers.hpp"

namespace tomodesk {

/// In place: counts above the dark level become transmissions. The table holds the flats, less the dark.
struct DivideByFlat : PixelStep {
    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const ViewTerms terms = o.views[view];
        const float* line = o.from.row(view, row);
        const float *earlier = o.table.row(terms.earlierFlat, row), *later = o.table.row(terms.laterFlat, row);
        const float share = terms.flatShare;
        return [=](int column, bool) {
            return line[column] / (earlier[column] + share * (later[column] - earlier[column]));
        };
    }
};

/// Averages rectangles of pixels.
struct BinPixels : PixelStep {
    int columns = 1, rows = 1;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* first = o.from.row(view, Index{row} * rows);
        const Index width = o.from.shape.columns;
        const int across = columns, down = rows;
        return [=](int column, bool) {
            float sum = 0;
            for (int line = 0; line < down; ++line)
                for (int offset = 0; offset < across; ++offset) sum += first[line * width + column * across + offset];
            return sum / static_cast<float>(across * down);
        };
    }
};

/// Makes a square of each pixel.
struct RepeatPixels : PixelStep {
    int side = 1;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, row / side);
        const int across = side;
        return [=](int column, bool) { return line[column / across]; };
    }
};

/// In place: takes the negative logarithm if asked to, then subtracts the drift and any table of stripes.
struct Linearise : PixelStep {
    bool logarithm = false;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, row);
        // Factors in place of conditions, which would keep the loop from being vectorised.
        const float* stripes = o.table.data != nullptr ? o.table.row(0, row) : line;
        const float drift = o.views[view].drift, ofStripes = o.table.data != nullptr ? 1 : 0, ofLog = logarithm ? 1 : 0;
        return [=](int column, bool) {
            return ofLog * negativeLog(line[column]) + (1 - ofLog) * line[column] - drift - ofStripes * stripes[column];
        };
    }
};

/// In place: interpolates across dead stripes. The table's two planes hold the steps from each pixel to the live ones
/// that it lies between, which are both 0 for a live pixel.
struct BridgeStripes : PixelStep {
    static constexpr bool sparse = true;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float *line = o.from.row(view, row), *toFirst = o.table.row(0, row), *toSecond = o.table.row(1, row);
        return [=](int column, bool) -> float {
            const float a = toFirst[column], b = toSecond[column];
            if (a == 0) return NAN;
            const float first = line[column + static_cast<int>(a)], second = line[column + static_cast<int>(b)];
            return a == b ? first : first + (second - first) * a / (a - b);
        };
    }
};

/// In place: p becomes c1 p + c2 p^2 + c3 p^3 + c4 p^4.
struct ApplyPolynomial : PixelStep {
    float c1 = 1, c2 = 0, c3 = 0, c4 = 0;

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const float* line = o.from.row(view, row);
        const ApplyPolynomial c = *this;
        return [=](int column, bool) {
            const float p = line[column];
            return p * (c.c1 + p * (c.c2 + p * (c.c3 + p * c.c4)));
        };
    }
};

/// Catmull-Rom interpolation at a fixed offset from each sample.
struct CubicTaps {
    /// The step to the first of the four samples.
    int first;
    float w0, w1, w2, w3;

    TOMODESK_HD explicit CubicTaps(float offset) : first(static_cast<int>(floorf(offset)) - 1) {
        const float f = offset - floorf(offset), g = 1 - f;
        w0 = -0.5f * f * g * g;
        w3 = -0.5f * f * f * g;
        w1 = g - 2 * w0 + w3;
        w2 = f - 2 * w3 + w0;
    }
};

/// Moves each frame by its view's shift. What comes in at an edge repeats the edge.
struct ShiftFrames : PixelStep {
    TOMODESK_HD static int margin(const ViewTerms& view) { return static_cast<int>(fabsf(view.right)) + 3; }

    TOMODESK_HD auto row(const FrameOperands& o, Index view, int row) const {
        const CubicTaps x(-o.views[view].right), y(-o.views[view].down);
        const int lastColumn = static_cast<int>(o.from.shape.columns) - 1;
        const int lastRow = static_cast<int>(o.from.shape.rows) - 1, top = o.firstRow + row + y.first;
        const float* line0 = o.from.row(view, clamped(top, 0, lastRow));
        const float* line1 = o.from.row(view, clamped(top + 1, 0, lastRow));
        const float* line2 = o.from.row(view, clamped(top + 2, 0, lastRow));
        const float* line3 = o.from.row(view, clamped(top + 3, 0, lastRow));
        return [=](int column, bool nearSide) {
            const auto at = [=](int tap) {
                const int c = nearSide ? clamped(column + x.first + tap, 0, lastColumn) : column + x.first + tap;
                return y.w0 * line0[c] + y.w1 * line1[c] + y.w2 * line2[c] + y.w3 * line3[c];
            };
            return x.w0 * at(0) + x.w1 * at(1) + x.w2 * at(2) + x.w3 * at(3);
        };
    }
};

template <class Step>
TOMODESK_HD void storePixel(float value, float* to) {
    if (!Step::sparse || !std::isnan(value)) *to = value;
}

using FrameStep = std::variant<DivideByFlat, RemoveZingers, BinPixels, RepeatPixels, Linearise, BridgeStripes,
                               RetrievePhase, ApplyPolynomial, ShiftFrames, AverageRows, ContinueRows>;

/// A step with those of its FrameOperands that are in host memory.
struct FrameTask {
    FrameStep step;
    std::span<const ViewTerms> views;
    int firstRow = 0;
};

}  // namespace tomodesk
