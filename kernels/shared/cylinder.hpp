#pragma once

#include "kernels/shared/cell.hpp"
#include "kernels/shared/fbp.hpp"

namespace tomodesk {

/// The voxels of a grid that lie in a cylinder. By default that is all of them.
struct Cylinder {
    Affine x, y;  ///< square to the cylinder's axis, in radii from it

    TOMODESK_HD bool contains(Vec3f voxel) const { return x(voxel) * x(voxel) + y(voxel) * y(voxel) <= 1; }

    /// True only if no voxel of the box of `size` that starts at `first` is inside.
    TOMODESK_HD bool misses(Vec3f first, Vec3f size) const {
        const Vec3f half = size * 0.5f, middle = first + half - Vec3f{0.5f, 0.5f, 0.5f};
        const auto nearest = [&](const Affine& f) {
            const Vec3f reach = scaled(f.slope, half);
            return greater(std::abs(f(middle)) - std::abs(reach.x) - std::abs(reach.y) - std::abs(reach.z), 0.f);
        };
        return nearest(x) * nearest(x) + nearest(y) * nearest(y) > 1;
    }
};

/// (x): x = 0 outside the field, whatever it was
struct ZeroOutside : Signature<1, 1, Reduction::none, true> {
    Cylinder field;
    TOMODESK_HD double operator()(PlacedCell<1>& c) const {
        c[0] = field.contains(Vector3<Index>{c.at[0], c.at[1], c.at[2]}.as<float>()) ? c[0] : 0;
        return 0;
    }
};

}  // namespace tomodesk
