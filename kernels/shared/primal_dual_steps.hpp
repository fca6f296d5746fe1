// The fused passes of mbir and tv. cell.hpp says what an operation is.
#pragma once

#include <cstring>

#include "kernels/shared/arithmetic.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// The variance of a line integral b is constant + shot e^b + read e^2b.
struct NoiseModel {
    float constant = 0, shot = 0, read = 0;

    TOMODESK_HD float variance(float integral) const {
        constexpr float darkest = 20;
        const float dimming = expf(lesser(integral, darkest));
        return constant + dimming * (shot + dimming * read);
    }
};

/// (w, b, mask): w = mask typical / variance, where the mask counts as 1 unless `masked`
struct WeighRays : RowSignature<3, 1> {
    NoiseModel noise;
    float typical = 1;
    /// Voxels can't place a sharp edge, so this share of the slope along the row counts as noise.
    float ofSlope = 0;
    bool masked = false;

    TOMODESK_HD double operator()(PlacedCell<3>& c) const {
        const float before = masked && c.previous(2, 0) == 0 ? c[1] : c.previous(1, 0);
        const float after = masked && c.next(2, 0) == 0 ? c[1] : c.next(1, 0);
        // A weight from the pixel alone would favor the rays whose noise made them bright.
        const float level = 0.25f * (before + 2 * c[1] + after);
        const float edge = ofSlope * 0.5f * (after - before);
        const float share = masked ? c[2] : 1;
        c[0] = share != 0 ? share * typical / (noise.variance(level) + edge * edge) : 0;
        return 0;
    }
};

/// (p, b, w, y): p = p - b - y / w; the sum of (p - b)^2. A pixel whose w is 0 counts as 0.
struct Misfit : Signature<4, 1, Reduction::sum> {
    TOMODESK_HD double operator()(Cell<4>& c) const {
        const bool counts = c[2] != 0;
        const float difference = counts ? c[0] - c[1] : 0;
        c[0] = difference - c[3] / (counts ? c[2] : 1);
        return squared(difference);
    }
};

/// (y, r, w): y += factor F r, where F is like a ramp filter along the rows.
///
/// F is a graph's Laplacian, with links between the pixels that are `strides` apart, plus a small diagonal. It is
/// symmetric and positive. Unlike a convolution it needs nothing from beyond the row's ends, and weakening the links of
/// dark or masked pixels can only lower it, so one step length suits any weights.
struct AddRampFiltered : RowSignature<3, 1> {
    static constexpr int mostLinks = 32;

    int links = 0;
    int strides[mostLinks] = {};
    float gains[mostLinks] = {};
    float diagonal = 0;
    float factor = 1;
    /// A pixel's links have their full strength from this weight up. With 0, w is not used.
    float fullWeight = 0;

    TOMODESK_HD float strength(float weight) const {
        return fullWeight > 0 ? lesser(weight * (1 / fullWeight), 1.f) : 1;
    }
    TOMODESK_HD float own(float value, float weight) const { return diagonal * strength(weight) * value; }
    TOMODESK_HD float linked(int link, float value, float weight, float otherValue, float otherWeight) const {
        return gains[link] * strength(lesser(weight, otherWeight)) * (value - otherValue);
    }

    TOMODESK_HD double operator()(PlacedCell<3>& c) const {
        float sum = own(c[1], c[2]);
        for (int link = 0; link < links; ++link)
            for (int side = -1; side <= 1; side += 2) {
                const Index other = c.at[0] + Index{side} * strides[link];
                if (other >= 0 && other < c.columns())
                    sum += linked(link, c[1], c[2], c.inRow(1, other), c.inRow(2, other));
            }
        c[0] += factor * sum;
        return 0;
    }
};

/// A vector in the unit ball, as three numbers of 20 bits in the bits of two floats. Two zeros are the zero vector. The
/// top two bits of each float stay clear, so that neither is ever NaN or infinite.
struct PackedVector {
    static constexpr int unit = (1 << 19) - 1;

    /// x from the first float, and y from the second.
    TOMODESK_HD static float major(float word) { return signedPart(bitsOf(word) >> 10); }
    TOMODESK_HD static float z(float first, float second) {
        return signedPart((bitsOf(first) << 10) | (bitsOf(second) & lowBits));
    }
    TOMODESK_HD static void pack(Vec3f vector, float& first, float& second) {
        const std::uint32_t z = fixed(vector.z);
        first = floatOf((fixed(vector.x) << 10) | (z >> 10));
        second = floatOf((fixed(vector.y) << 10) | (z & lowBits));
    }

private:
    static constexpr std::uint32_t lowBits = 0x3ff, allBits = 0xfffff;

    TOMODESK_HD static float signedPart(std::uint32_t bits) {
        return static_cast<float>(static_cast<std::int32_t>(bits << 12) >> 12) * (1.f / unit);
    }
    TOMODESK_HD static std::uint32_t fixed(float value) {
        // Adding 1.5 * 2^23 rounds to a whole number, which is left in the low bits.
        return bitsOf(value * unit + 12582912.f) & allBits;
    }
    TOMODESK_HD static std::uint32_t bitsOf(float value) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    TOMODESK_HD static float floatOf(std::uint32_t bits) {
        float value = 0;
        std::memcpy(&value, &bits, sizeof bits);
        return value;
    }
};

// The next two alternate to denoise z. D takes forward differences, times `scale` along each axis, and q is a
// PackedVector.

/// (x, q, q, z, mask, p): x = bounds(z - radius D'q) - ofPrior p. If `masked`, z stays as it is where the mask is 0.
struct PriorPrimal : Signature<6, 1, Reduction::none, true> {
    Vec3f scale;
    float radius = 0;
    Bounds bounds;
    float ofPrior = 0;
    bool masked = false;

    TOMODESK_HD double operator()(PlacedCell<6>& c) const {
        using Q = PackedVector;
        const auto along = [&](int axis, float own, float before) {
            return scale[axis] * (own - (c.hasPrevious(axis) ? 1.f : 0.f) * before);
        };
        const float divergence = along(0, Q::major(c[1]), Q::major(c.previous(1, 0))) +
                                 along(1, Q::major(c[2]), Q::major(c.previous(2, 1))) +
                                 along(2, Q::z(c[1], c[2]), Q::z(c.previous(1, 2), c.previous(2, 2)));
        const float moved = bounds(c[3] + radius * divergence);
        const float free = (masked ? 0.f : 1.f) + std::abs(c[4]);
        c[0] = (free != 0 ? moved : c[3]) - ofPrior * c[5];
        return 0;
    }
};

/// (q, q, x): q = shrink (q + step D x), then shortened to a length of 1
struct PriorDual : Signature<3, 2, Reduction::none, true> {
    Vec3f scale;
    float step = 0, shrink = 1;

    TOMODESK_HD double operator()(PlacedCell<3>& c) const {
        using Q = PackedVector;
        const auto along = [&](int axis, float own) {
            return shrink * (own + step * scale[axis] * (c.next(2, axis) - c[2]));
        };
        const Vec3f q{along(0, Q::major(c[0])), along(1, Q::major(c[1])), along(2, Q::z(c[0], c[1]))};
        Q::pack(q * (1 / std::sqrt(greater(dot(q, q), 1.f))), c[0], c[1]);
        return 0;
    }
};

}  // namespace tomodesk
