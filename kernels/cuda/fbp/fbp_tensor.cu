// FBP's back-projection of a parallel beam, as a banded product.
#include "kernels/cuda/banded_voxels.cuh"
#include "kernels/cuda/texels.cuh"

namespace tomodesk::cuda {
namespace {

/// The filtered views at the height of each slice.
struct FilteredSlices {
    static constexpr bool linesAreAdjacent = false;

    Texels texels;
    float firstRow, rowStep;

    __device__ float gain(int) const { return 1; }
    __device__ float value(int view, int column, int slice) const {
        return texels.at(view, column, fmaf(slice, rowStep, firstRow));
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
    const FilteredSlices source{Texels::of(images, 0), row.offset, row.slope.z};
    banded::run<banded::Voxels>(device, source, {maps.get(), call.volume, source.texels.scale, call.field},
                                banded::Voxels::sizesFor(std::ssize(columnMaps), images.shape.columns, size),
                                call.write, progress);
    return true;
}

}  // namespace tomodesk::cuda
