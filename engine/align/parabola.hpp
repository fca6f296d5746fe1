#pragma once

#include <algorithm>

namespace tomodesk::align {

struct Vertex {
    /// From the middle sample, and at most one sample away.
    double offset = 0, value = 0;
};

/// The lowest point of the parabola through three samples; the middle sample if it has none.
inline Vertex dipOf(double before, double at, double after) {
    const double bend = before - 2 * at + after;
    if (!(bend > 0)) return {0, at};
    const double offset = std::clamp((before - after) / (2 * bend), -1.0, 1.0);
    return {offset, at + offset * (after - before + bend * offset) / 2};
}

}  // namespace tomodesk::align
