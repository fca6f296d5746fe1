#pragma once

#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/halves.cuh"

namespace tomodesk::cuda {

/// Some views of FilteredImages, as a kernel takes them.
struct Texels {
    const unsigned* data;
    int columns, pitch, rows;
    Precision precision;
    HalfScale scale;

    static Texels of(const FilteredImages& images, Index firstView) {
        return {images.view(firstView),
                static_cast<int>(images.shape.columns),
                static_cast<int>(images.pitch),
                static_cast<int>(images.texelRows()),
                images.precision,
                {images.largest.get(), images.target}};
    }

    __device__ const unsigned* view(int index) const { return data + Index{index} * rows * pitch; }

    /// A column, interpolated at a row of the detector and still scaled; zero outside.
    __device__ float at(int index, int column, float row) const {
        const float top = floorf(row), down = row - top;
        if (column < 0 || column >= columns || top < -1 || top >= rows - 1) return 0;
        const unsigned* texel = view(index) + ((static_cast<int>(top) + 1) * pitch + column);
        if (precision == Precision::fast) {
            const float2 pair = __half22float2(halvesOf(*texel));
            return fmaf(down - 0.5f, pair.y, pair.x);
        }
        const float upper = __uint_as_float(*texel), lower = top + 2 < rows ? __uint_as_float(texel[pitch]) : 0;
        return fmaf(down, lower - upper, upper);
    }
};

}  // namespace tomodesk::cuda
