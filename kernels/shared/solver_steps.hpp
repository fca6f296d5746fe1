// The fused passes of the iterative algorithms. cell.hpp says what an operation is.
#pragma once

#include "kernels/shared/arithmetic.hpp"

namespace tomodesk {

/// (x): x = 1 / max(x, least)
struct Reciprocal : Signature<1, 1> {
    float least = 1;
    TOMODESK_HD double operator()(Cell<1>& c) const {
        c[0] = 1 / greater(c[0], least);
        return 0;
    }
};

/// (x): x = value where x is negative
struct LiftNegatives : Signature<1, 1> {
    float value = 0;
    TOMODESK_HD double operator()(Cell<1>& c) const {
        c[0] = c[0] < 0 ? value : c[0];
        return 0;
    }
};

/// (x, y): x += a y; the sum of x^2 after that
struct AddAndMeasure : Signature<2, 1, Reduction::sum> {
    float a = 1;
    TOMODESK_HD double operator()(Cell<2>& c) const { return squared(c[0] += a * c[1]); }
};

/// (p, b, w): p = w (b - p), or w (b / p - 1) as a ratio; the sum of (b - p)^2. A pixel whose w is 0 counts as 0.
struct Residual : Signature<3, 1, Reduction::sum> {
    bool asRatio = false;
    /// A ray that only grazes the volume would otherwise drown all others.
    static constexpr float largestRatio = 1000;

    TOMODESK_HD double operator()(Cell<3>& c) const {
        const float projected = c[0], measured = c[2] != 0 ? c[1] : projected, difference = measured - projected;
        const float ratio = projected > 0 ? clamped(measured / projected, 0.f, +largestRatio) : 1;
        c[0] = c[2] * (asRatio ? ratio - 1 : difference);
        return squared(difference);
    }
};

/// (g, x, w): g = bounds(x + step w g), or x where w is 0. A relative step is multiplied by x, and a result below
/// `negligible` is 0, since values that shrink for ever become denormal and slow.
struct Descend : Signature<3, 1> {
    float step = 1;
    Bounds bounds;
    bool relative = false;
    float negligible = -INFINITY;

    TOMODESK_HD double operator()(Cell<3>& c) const {
        const float moved = c[1] + (relative ? c[1] : 1) * (step * c[2] * c[0]);
        c[0] = c[2] != 0 ? bounds(moved < negligible ? 0 : moved) : c[1];
        return 0;
    }
};

/// (out, x, y, z): out = x + momentum (y - z)
struct Extrapolate : Signature<4, 1> {
    float momentum = 0;
    TOMODESK_HD double operator()(Cell<4>& c) const {
        c[0] = c[1] + momentum * (c[2] - c[3]);
        return 0;
    }
};

/// (b, w): how many second differences along the rows exceed `threshold` in size, among pixels whose w isn't 0
struct CountRough : RowSignature<2, 0, Reduction::sum> {
    float threshold = 0;

    TOMODESK_HD double operator()(PlacedCell<2>& c) const {
        if (!c.hasPrevious(0) || !c.hasNext(0) || c[1] == 0 || c.previous(1, 0) == 0 || c.next(1, 0) == 0) return 0;
        return std::abs(c.previous(0, 0) - 2 * c[0] + c.next(0, 0)) > threshold;
    }
};

}  // namespace tomodesk
