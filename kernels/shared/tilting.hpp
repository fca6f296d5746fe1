// Cubic interpolation from an upright detector to a tilted one, which layers need as a step of their own.
#pragma once

#include <span>

#include "kernels/base/block.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// Each is dotted with (column, row, 1) of a tilted pixel, which lies at (column, row) / depth on the upright detector.
struct TiltMap {
    Vec3f column, row, depth;
};

struct TiltTask {
    /// One for each view.
    std::span<const TiltMap> maps;
    /// Adds the tilted stack's share to the upright one, in place of the reverse.
    bool transposed = false;
};

/// Keys' weights of four samples, at `f` between the middle two.
TOMODESK_HD void cubicWeights(float f, float (&weights)[4]) {
    const float g = 1 - f;
    weights[0] = -0.5f * f * g * g;
    weights[1] = 1 + f * f * (1.5f * f - 2.5f);
    weights[2] = 1 + g * g * (1.5f * g - 2.5f);
    weights[3] = -0.5f * g * f * f;
}

/// Calls visit(offset in the upright view, weight) for the terms of a tilted pixel.
template <class Visit>
TOMODESK_HD void forEachUprightPixel(const TiltMap& map, Shape upright, int column, int row, Visit visit) {
    const Vec3f pixel{static_cast<float>(column), static_cast<float>(row), 1};
    const float scale = 1 / dot(map.depth, pixel);
    const float across = dot(map.column, pixel) * scale, down = dot(map.row, pixel) * scale;
    const float left = std::floor(across), top = std::floor(down);
    float alongRow[4], alongColumn[4];
    cubicWeights(across - left, alongRow);
    cubicWeights(down - top, alongColumn);
    const auto columns = static_cast<int>(upright.columns), rows = static_cast<int>(upright.rows);
    const int firstColumn = static_cast<int>(left) - 1, firstRow = static_cast<int>(top) - 1;
    const bool inside = firstColumn >= 0 && firstColumn + 4 <= columns && firstRow >= 0 && firstRow + 4 <= rows;
    for (int j = 0; j < 4; ++j) {
        const Index first = Index{firstRow + j} * columns + firstColumn;
        if (inside) {
            for (int i = 0; i < 4; ++i) visit(first + i, alongRow[i] * alongColumn[j]);
        } else if (firstRow + j >= 0 && firstRow + j < rows) {
            for (int i = 0; i < 4; ++i)
                if (firstColumn + i >= 0 && firstColumn + i < columns) visit(first + i, alongRow[i] * alongColumn[j]);
        }
    }
}

}  // namespace tomodesk
