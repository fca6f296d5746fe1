// The data of a banded product, as kernels and Hopper's copy engine see it.
#pragma once

#include <cuda.h>

#include "kernels/cuda/runtime/device.hpp"

namespace tomodesk::cuda::banded {

/// Tensor cores truncate as they add, so longer sums would drift.
constexpr Index mostLines = 1024;

/// The data as halves: [group of slices][line][bin][eight slices].
struct Packed {
    uint4* words;
    int lines, bins, eights;

    TOMODESK_HD uint4* at(int group, int line, int bin) const {
        return words + ((group * lines + line) * bins + bin) * eights;
    }
};

/// Describes copies of 8, 16, 24 and 32 bins of a line, in one panel of 64 slices. They shuffle as WindowData wants,
/// and give zeros past the end of the line.
struct BulkCopies {
    static constexpr int step = 8, sizes = 4;

    CUtensorMap ofSize[sizes];

    /// Empty on a card that has no use for them.
    static BulkCopies of(const Device& device, const Packed& packed);
};

}  // namespace tomodesk::cuda::banded
