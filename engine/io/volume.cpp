#include "engine/io/volume.hpp"

#include "engine/core/in_order.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/own_output.hpp"

namespace tomodesk {
namespace {

void checkPlacement(const Grid& grid, const std::filesystem::path& path) {
    const Vec3 voxel = grid.voxel;
    if (!(voxel.x > 0 && voxel.y > 0 && voxel.z > 0 && std::isfinite(length(voxel) + length(grid.origin))))
        throw InputError(
            "{} gives a voxel size of {} x {} x {} and an origin of {}, {}, {}; sizes must be positive, and all finite",
            path.native(), voxel.x, voxel.y, voxel.z, grid.origin.x, grid.origin.y, grid.origin.z);
    for (int axis = 0; axis < 3; ++axis)
        if (!(std::abs(dot(grid.axes[axis], grid.axes[(axis + 1) % 3])) < 1e-3))
            throw InputError("the axes of {} are not at right angles; resample it first", path.native());
}

}  // namespace

Volume openVolume(const std::filesystem::path& path, Progress& progress) {
    const std::filesystem::path header = vgiBeside(path);
    const ImageStack stack = openImages(header.empty() ? path : header, {}, FileUse::readVolume, progress);
    if (std::error_code absent; !header.empty() && !equivalent(stack.files.at(0), path, absent))
        throw InputError("{} has no header: {} describes {}", path.native(), header.native(), stack.files[0].native());
    Grid grid{stack.values.shape(), stack.spacing.value_or(Vec3{1, 1, 1}), {}, stack.axes};
    grid.origin = stack.origin.value_or(-grid.middle());
    checkPlacement(grid, path);
    return {stack.values, grid, stack.spacing.has_value(), stack.files,
            stack.unit.empty() ? recordedUnit(path) : stack.unit};
}

Array loadArray(const Array& array, Progress& progress) {
    return loadInOrder(array, "an image", progress);
}

void checkVolumeOutput(const std::filesystem::path& path, Shape size, bool overwrite) {
    checkVolumeOutput({path, overwrite}, size);
}

void writeVolume(const std::filesystem::path& path, const Array& values, const Grid& grid, bool overwrite,
                 Progress& progress) {
    writeVolume({path, overwrite}, values, grid, progress);
}

}  // namespace tomodesk
