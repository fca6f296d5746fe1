// Vector arithmetic. cell.hpp says what an operation is.
#pragma once

#include "kernels/shared/cell.hpp"

namespace tomodesk {

struct Bounds {
    float low = -INFINITY, high = INFINITY;

    TOMODESK_HD float operator()(float value) const { return clamped(value, low, high); }
};

TOMODESK_HD double squared(float value) {
    return static_cast<double>(value) * value;
}

/// (x): x = value
struct Fill : Signature<1, 1> {
    float value = 0;
    TOMODESK_HD double operator()(Cell<1>& c) const {
        c[0] = value;
        return 0;
    }
};

/// (x, y): x = a x + b y
struct Axpby : Signature<2, 1> {
    float a = 1, b = 1;
    TOMODESK_HD double operator()(Cell<2>& c) const {
        c[0] = a * c[0] + b * c[1];
        return 0;
    }
};

/// (x, y): the sum of x y
struct Dot : Signature<2, 0, Reduction::sum> {
    TOMODESK_HD double operator()(Cell<2>& c) const { return static_cast<double>(c[0]) * c[1]; }
};

/// (x): the largest |x|
struct LargestMagnitude : Signature<1, 0, Reduction::maximum> {
    TOMODESK_HD double operator()(Cell<1>& c) const { return std::abs(c[0]); }
};

/// (x): the sum of x, or of |x|
struct Sum : Signature<1, 0, Reduction::sum> {
    bool magnitudes = false;
    TOMODESK_HD double operator()(Cell<1>& c) const { return magnitudes ? std::abs(c[0]) : c[0]; }
};

/// (x): x = bounds(factor x + offset)
struct Rescale : Signature<1, 1> {
    float factor = 1, offset = 0;
    Bounds bounds;
    TOMODESK_HD double operator()(Cell<1>& c) const {
        c[0] = bounds(factor * c[0] + offset);
        return 0;
    }
};

/// (x, y, z): x = y z
struct Multiply : Signature<3, 1> {
    TOMODESK_HD double operator()(Cell<3>& c) const {
        c[0] = c[1] * c[2];
        return 0;
    }
};

/// (mean, change, x, y): mean += share x, and change += |x - y|
struct Tally : Signature<4, 2> {
    float share = 1;
    TOMODESK_HD double operator()(Cell<4>& c) const {
        c[0] += share * c[2];
        c[1] += std::abs(c[2] - c[3]);
        return 0;
    }
};

/// (x, mask, y): x = factor y where the mask is 0. A factor of 0 gives 0 whatever y is.
struct ReplaceMasked : Signature<3, 1> {
    float factor = 0;
    TOMODESK_HD double operator()(Cell<3>& c) const {
        c[0] = c[1] != 0 ? c[0] : factor != 0 ? factor * c[2] : 0;
        return 0;
    }
};

}  // namespace tomodesk
