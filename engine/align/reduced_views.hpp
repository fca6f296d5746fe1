#pragma once

#include <span>

#include "engine/align/mirror_pairs.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk::align {

/// Small images of some views.
struct ReducedViews {
    Layout layout;
    std::vector<Image> images;

    /// Each row of an image is the mean of one of `bands`, and each column that of `bin` columns.
    static ReducedViews read(const Array& integrals, std::span<const Index> planes, std::span<const Range> bands,
                             Index bin, Progress& progress);
    /// Of whole frames, in about square samples.
    static ReducedViews readWhole(const Array& integrals, std::span<const Index> planes, Index mostColumns,
                                  Index mostRows, Progress& progress);

    /// With half the columns.
    ReducedViews halved() const;
};

/// With left and right swapped.
Image mirrored(Image image);

/// Up to `count` indices below `size`, at even steps from the first to the last.
std::vector<Index> evenlySpread(Index size, Index count);

}  // namespace tomodesk::align
