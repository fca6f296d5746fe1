#include "kernels/cpu/projector/upright_row.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/projector/upright_row.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tomodesk::cpu::HWY_NAMESPACE {
namespace {

/// What `cubic` gives to each of its four samples.
struct CubicWeights {
    HWY_INLINE explicit CubicWeights(Floats f) {
        const Floats g = splat(1.f) - f, dip = splat(-0.5f) * f * g;
        of[0] = dip * g;
        of[3] = dip * f;
        of[1] = g - of[0] - of[0] + of[3];
        of[2] = f - of[3] - of[3] + of[0];
    }

    Floats of[4];
};

/// Interpolates a flat detector for one vector of pixels, unless one of them needs a sample from beyond the sides.
HWY_INLINE bool interpolate(const FilterLayout& layout, const FilterView& view, const float* image, Shape measured,
                            int firstColumn, int row, float* values) {
    const Floats columns = toFloats(hn::Iota(ints, 0) + splat(firstColumn));
    const auto along = [&](Vec3f f) HWY_ATTR {
        return hn::MulAdd(splat(f.x), columns, splat(f.y * static_cast<float>(row))) + splat(f.z);
    };
    const Floats depth = along(view.toDepth), across = along(view.toColumn) / depth;
    if (!hn::AllTrue(floats, hn::And(across >= splat(1.f), across < splat(static_cast<float>(measured.columns - 2)))))
        return false;
    const int lastRow = static_cast<int>(measured.rows - 1);
    const Floats down =
        hn::Clamp(layout.levelRays ? splat(layout.middleRow) + along(view.toRow) : along(view.toRow) / depth,
                  splat(0.f), splat(static_cast<float>(lastRow)));

    const Ints c = toInts(across), r = toInts(down);
    const CubicWeights inRow(across - toFloats(c)), inColumn(down - toFloats(r));
    Floats sum = splat(0.f);
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) {
        int offsets[lanes];
        store(hn::Clamp(r + splat(k - 1), splat(0), splat(lastRow)) * splat(static_cast<int>(measured.columns)) + c -
                  splat(1),
              offsets);
        const Floats line = weighPairs(image, offsets, inRow.of[0], inRow.of[1]) +
                            weighPairs(image + 2, offsets, inRow.of[2], inRow.of[3]);
        sum = hn::MulAdd(line, inColumn.of[k], sum);
    }
    store(sum, values + firstColumn);
    return true;
}

void readUprightRow(const FilterLayout& layout, const FilterView& view, const float* image, Shape measured, int row,
                    float* values) {
    const int columns = static_cast<int>(layout.upright.columns);
    const auto readSingly = [&](int begin, int end) HWY_ATTR {
        for (int column = begin; column < end; ++column)
            values[column] = uprightValue(layout, view, image, measured, column, row);
    };
    if (layout.resampling == Resampling::shift) {
        const int shift = static_cast<int>(view.toColumn.z), first = clamped(-shift, 0, columns);
        const int end = clamped(static_cast<int>(measured.columns) - shift, first, columns);
        const Index from = clamped<Index>(row + static_cast<int>(view.toRow.z), 0, measured.rows - 1);
        if (first < end) std::copy_n(image + from * measured.columns + first + shift, end - first, values + first);
        readSingly(0, first);
        readSingly(end, columns);
        return;
    }
    for (int column = 0; column < columns;) {
        const bool whole = layout.resampling == Resampling::flat && column + lanes <= columns &&
                           interpolate(layout, view, image, measured, column, row, values);
        if (!whole) readSingly(column, column + 1);
        column += whole ? lanes : 1;
    }
}

}  // namespace
}  // namespace tomodesk::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tomodesk::cpu {

HWY_EXPORT(readUprightRow);

void readUprightRow(const FilterLayout& layout, const FilterView& view, const float* image, Shape measured, int row,
                    float* values) {
    HWY_DYNAMIC_DISPATCH(readUprightRow)(layout, view, image, measured, row, values);
}

}  // namespace tomodesk::cpu
#endif
