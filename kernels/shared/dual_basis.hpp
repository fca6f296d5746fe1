#pragma once

#include <array>

#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// The dot products of a vector with these are its coefficients in the basis (a, b, c).
inline std::array<Vec3, 3> dualBasis(Vec3 a, Vec3 b, Vec3 c) {
    const double perVolume = 1 / dot(cross(a, b), c);
    return {cross(b, c) * perVolume, cross(c, a) * perVolume, cross(a, b) * perVolume};
}

}  // namespace tomodesk
