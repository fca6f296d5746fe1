// Projects a box of voxels along bundles of rays. A bundle is some neighbouring rows of one detector column, so in each
// slice it falls on three lines along z, and within one vector of each.
#pragma once

#include "kernels/cpu/lines.hpp"
#include "kernels/cpu/projector/projector.hpp"

namespace tomodesk::cpu {

/// A box's voxels with z fastest, and a border that a bundle may hang over into. It starts as zeros.
class BorderedBox {
public:
    static constexpr int side = 32, depth = 64, border = 3;

    explicit BorderedBox(const Box& box)
        : box(box),
          pitch_(paddedPitch(box.planes.size() + 1)),
          rowPitch_(((box.columns.size() + 2 * border) | 1) * pitch_),
          values_(Scratch::zeros((box.rows.size() + 2 * border) * rowPitch_)) {}

    Lines lines() const { return {values_.data() + border * (pitch_ + rowPitch_), pitch_, rowPitch_}; }

    const Box box;

private:
    Index pitch_, rowPitch_;
    Scratch values_;
};

/// The rays of a flat detector, of which none is steep and none starts in the box.
struct BundleWork {
    const ProjectorLayout& layout;
    const RayView& view;
    /// 1 if rays meet a slice the higher the later their row is, else -1.
    int upwards;
    Range columns, rows;
    float* image;
    const BorderedBox& voxels;
};

/// Adds to the image, or for the transpose to the voxels.
void followBundles(const BundleWork& work, bool transposed);

}  // namespace tomodesk::cpu
