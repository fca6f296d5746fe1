#pragma once

#include "kernels/base/array.hpp"
#include "kernels/shared/vec3.hpp"

namespace tomodesk {

/// A plane in which each pixel keeps the largest value of the discs that cover it. It starts at 0.
class DiscCanvas {
public:
    DiscCanvas(Shape size, Vec3f voxel);

    /// In mm from the first pixel.
    void paint(float x, float y, float squaredRadius, float value);
    const float* row(Index y) const { return block_.row(0, y); }
    void clear();

private:
    Vec3f voxel_;
    Array pixels_;
    Block block_;
};

}  // namespace tomodesk
