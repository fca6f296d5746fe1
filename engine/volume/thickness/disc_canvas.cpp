#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/volume/thickness/disc_canvas.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

#include "engine/volume/thickness/disc_canvas.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The whole box around the disc is masked, since the ends of a span in each row would cost more in missed branches.
void paintDisc(const Block& pixels, Vec3f voxel, float x, float y, float squaredRadius, float value) {
    const hn::CappedTag<float, 16> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    const float radius = std::sqrt(squaredRadius);
    const auto within = [radius](float middle, float step, Index count) {
        return Range{static_cast<Index>(greater((middle - radius) / step + 1, 0.f)),
                     lesser(static_cast<Index>((middle + radius) / step + 1), count)};
    };
    const Range columns = within(x, voxel.x, pixels.shape.columns), rows = within(y, voxel.y, pixels.shape.rows);
    const Index stride = pixels.shape.columns;
    const auto values = hn::Set(d, value), down = hn::Set(d, voxel.y);
    // Bands keep the rows of a large disc in the cache.
    constexpr Index bandRows = 32;
    for (Index top = rows.begin; top < rows.end; top += bandRows) {
        const Index count = lesser(bandRows, rows.end - top);
        for (Index left = columns.begin / lanes * lanes; left < columns.end; left += lanes) {
            const auto aside = hn::Iota(d, left) * hn::Set(d, voxel.x) - hn::Set(d, x);
            const auto room = hn::NegMulAdd(aside, aside, hn::Set(d, squaredRadius));
            const auto first = hn::Set(d, top * voxel.y - y);
            auto row = hn::Zero(d);
            float* at = pixels.row(0, top) + left;
            for (Index k = 0; k < count; ++k, at += stride, row = row + hn::Set(d, 1)) {
                const auto along = hn::MulAdd(row, down, first), old = hn::Load(d, at);
                hn::Store(hn::IfThenElse(along * along < room, hn::Max(old, values), old), d, at);
            }
        }
    }
}

}  // namespace tomodesk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk {

HWY_EXPORT(paintDisc);

// Rows are whole vectors long, and an odd number of them, so that they don't share a few places in the cache.
DiscCanvas::DiscCanvas(Shape size, Vec3f voxel)
    : voxel_(voxel), pixels_(Array::allocate({roundUp(size.columns, 16) | 16, size.rows, 1})), block_(pixels_.block()) {
    clear();
}

void DiscCanvas::clear() {
    std::fill_n(block_.data, block_.shape.count(), 0.f);
}

void DiscCanvas::paint(float x, float y, float squaredRadius, float value) {
    HWY_DYNAMIC_DISPATCH(paintDisc)(block_, voxel_, x, y, squaredRadius, value);
}

}  // namespace tomodesk
#endif
