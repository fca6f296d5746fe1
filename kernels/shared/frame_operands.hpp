// What the steps that correct frames work on.
#pragma once

#include <cfloat>
#include <cstring>

#include "kernels/base/block.hpp"

namespace tomodesk {

/// What differs from view to view.
struct ViewTerms {
    /// The view's flat lies `flatShare` of the way from one plane of the flats to another.
    int earlierFlat = 0, laterFlat = 0;
    float flatShare = 0;
    /// The line integral that air shows.
    float drift = 0;
    /// How far the frame is to be moved, in pixels.
    float right = 0, down = 0;
};

struct FrameOperands {
    /// Of the same views. They may be one block, if the step works in place.
    Block from, to;
    /// Planes with the rows and columns of `to`; null if the step needs none.
    Block table;
    /// One for each view.
    const ViewTerms* views = nullptr;
    /// The row of `from` that lies where row 0 of `to` does. The rows around it reach as far as the step looks, or to
    /// the frame's edge.
    int firstRow = 0;
};

/// A step makes each pixel of `to` by itself. Its `row(operands, view, row)` returns a function of (column, nearSide),
/// where `nearSide` may be false only for columns at least `margin` from both sides.
struct PixelStep {
    /// If set, the step leaves a pixel alone by returning NaN.
    static constexpr bool sparse = false;
    TOMODESK_HD static int margin(const ViewTerms& /*view*/) { return 0; }
};

/// -ln(value), which is finite whatever the value. Unlike the C library's, a compiler can vectorise it.
TOMODESK_HD float negativeLog(float value) {
#ifdef __CUDA_ARCH__
    return 0 - logf(clamped(value, FLT_MIN, FLT_MAX));
#else
    constexpr std::int32_t rootOfHalf = 0x3f3504f3, mantissaBits = 23, least = 0x00800000, most = 0x7f7fffff;
    std::int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    // On the bits, since a clamp of floats becomes a branch.
    bits = bits < least ? least : bits;
    bits = bits > most ? most : bits;
    const std::int32_t exponent = (bits - rootOfHalf) >> mantissaBits;
    bits -= exponent * (1 << mantissaBits);
    std::memcpy(&value, &bits, sizeof bits);
    // ln(x) = 2 artanh((x - 1) / (x + 1)), and |s| < 0.172.
    const float s = (1 - value) / (1 + value), z = s * s;
    return s * (2 + z * (2.f / 3 + z * (2.f / 5 + z * (2.f / 7 + z * (2.f / 9))))) -
           static_cast<float>(exponent) * 0.69314718f;
#endif
}

}  // namespace tomodesk
