// Filtered back-projection on the GPU.
#pragma once

#include <deque>

#include "kernels/cuda/runtime/fft.hpp"
#include "kernels/cuda/runtime/texture.hpp"
#include "kernels/shared/cylinder.hpp"
#include "kernels/shared/gridding.hpp"

namespace tomodesk::cuda {

/// Filtered views, four bytes to a texel. Texel row r + 1 stands for the detector's row r, from -1 on. For `exact` it
/// holds that row's value. For `fast` it holds two halves: the mean of rows r and r + 1, and their difference; so two
/// texels give all four taps of a bilinear sample.
struct FilteredImages {
    /// No half is further from zero than twice this, which leaves the back-projector ten bits of headroom.
    static constexpr float largestValue = 16;

    Shape shape;  ///< of the detector and its views
    Precision precision = Precision::fast;
    Index pitch = 0;  ///< texels; those past the last column are zero
    Buffer<unsigned> texels;
    /// For `fast`, the members of the HalfScale that was applied.
    Buffer<double> largest;
    float target = 1;
    /// Over consecutive runs of views, made on first use.
    mutable std::deque<Texture> textures;

    Index texelRows() const { return shape.rows + 1; }
    unsigned* view(Index index) const { return texels.get() + index * texelRows() * pitch; }
};

void filterRows(Device& device, RowTransforms& transforms, const FilterTask& task, Block measured, Precision precision,
                FilteredImages& images, Progress& progress);

/// What each back-projector takes.
struct FbpCall {
    const FilteredImages& images;
    std::span<const ViewMap> maps;
    Cylinder field;
    Block volume;
    Write write;
};

/// These three return false, having done nothing, if the call doesn't suit them.
bool backprojectOnTensorCores(Device& device, const FbpCall& call, Progress& progress);
bool backprojectFromTiles(Device& device, const FbpCall& call, Progress& progress);
bool backprojectFromRows(Device& device, const FbpCall& call, Progress& progress);
void backprojectFromTextures(Device& device, const FbpCall& call, Progress& progress);

void backprojectByGridding(Device& device, RowTransforms& transforms, const FilteredImages& images,
                           const GriddingTask& task, Block volume, Write write, Progress& progress);

}  // namespace tomodesk::cuda
