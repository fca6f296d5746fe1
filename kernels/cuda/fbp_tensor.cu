// FBP's back-projection of a parallel beam, as a banded product.
#include "kernels/cuda/banded_product.cuh"
#include "kernels/cuda/fbp.hpp"

namespace tomodesk::cuda {
namespace {

/// The filtered views at the height of each slice.
struct FilteredSlices {
    static constexpr bool linesAreAdjacent = false;

    const unsigned* texels;
    int pitch, texelRows;
    float firstRow, rowStep;

    __device__ float gain(int) const { return 1; }
    __device__ float value(int view, int column, int slice) const {
        const float row = fmaf(slice, rowStep, firstRow), top = floorf(row);
        if (top < -1 || top >= texelRows - 1) return 0;
        const float2 pair =
            __half22float2(halvesOf(texels[(Index{view} * texelRows + static_cast<int>(top) + 1) * pitch + column]));
        return fmaf(row - top - 0.5f, pair.y, pair.x);
    }
};

}  // namespace

bool backprojectOnTensorCores(Device& device, const FbpCall& call, Progress& progress) {
    const FilteredImages& images = call.images;
    const Shape size = call.volume.shape;
    if (images.precision == Precision::exact || size.planes == 1 || !slicesAreIndependent(call.maps)) return false;

    std::vector<banded::ColumnMap> columnMaps;
    for (const ViewMap& map : call.maps)
        columnMaps.push_back({map.column.slope.x, map.column.slope.y, map.column.offset, 1});
    const auto maps = device.upload<banded::ColumnMap>(columnMaps);
    const Affine row = call.maps[0].row;
    const FilteredSlices source{images.texels.get(), static_cast<int>(images.pitch),
                                static_cast<int>(images.texelRows()), row.offset, row.slope.z};
    banded::run<banded::Voxels>(
        device, source, {maps.get(), call.volume, {images.largest.get(), images.target}},
        {images.shape.planes, images.shape.columns, size.planes, banded::Voxels::blocksFor(size)}, call.write,
        progress);
    return true;
}

}  // namespace tomodesk::cuda
