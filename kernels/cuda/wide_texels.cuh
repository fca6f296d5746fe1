#pragma once

#include "kernels/base/range.hpp"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {

/// Some filtered views at `fast`, with all four taps of a bilinear sample in each texel. Its first word holds two
/// neighbouring columns of a row, times `gain`. Its second holds the steps to the next row, 8,192 times as large.
class WideTexels {
public:
    static constexpr float gain = 0.125f;
    static constexpr int columnsBefore = 2;

    static Index pitchOf(const FilteredImages& images) { return roundUp(images.shape.columns + columnsBefore, 16); }
    static Index bytesPerView(const FilteredImages& images) {
        return pitchOf(images) * images.texelRows() * Index{sizeof(uint2)};
    }

    WideTexels(const Device& device, const FilteredImages& images, Range views);

    /// Only for copying: its pitch counts words.
    const Texels& words() const { return words_; }

private:
    Buffer<uint2> memory_;
    Texels words_;
};

}  // namespace tomodesk::cuda
