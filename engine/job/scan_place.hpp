#pragma once

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// How a scan lies in the coordinates of another, and how its line integrals compare.
struct ScanPlace {
    /// In mm, of its origin.
    Vec3 shift;
    /// In degrees, right-handed about z, before the shift.
    double turn = 0;
    /// Its line integrals times `gain`, plus `offset`, are on the other's scale.
    double gain = 1, offset = 0;

    /// From its own coordinates to the other's.
    Vec3 placed(Vec3 point) const;
    Geometry placed(const Geometry& geometry) const;
    /// Of a third scan that has the place `inner` in this one.
    ScanPlace placed(const ScanPlace& inner) const;
    /// The other's place in this one.
    ScanPlace inverse() const;

    bool operator==(const ScanPlace&) const = default;
};

/// The most that make one volume.
inline constexpr Index mostJoinedScans = 32;

}  // namespace tomodesk
