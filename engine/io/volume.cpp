#include "engine/io/volume.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/core/in_order.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/bytes/dense_pieces.hpp"
#include "engine/io/formats/image_formats.hpp"
#include "engine/io/formats/slice_folder.hpp"
#include "engine/io/formats/tiff_writer.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

struct OutputFormat {
    const char* extension;
    /// Null for TIFF.
    std::string (*header)(const Grid&);
    Index longestSide;
};

constexpr Index anySide = Index{1} << 24, mostTiffDirectories = Index{1} << 20;
constexpr OutputFormat outputFormats[] = {{".mha", metaImageHeader, anySide},
                                          {".nrrd", nrrdHeader, anySide},
                                          {".nii", niftiHeader, 32767},
                                          {".tif", nullptr, mostTiffDirectories},
                                          {".tiff", nullptr, mostTiffDirectories}};

/// Null for a folder of slices.
const OutputFormat* outputFormatOf(const std::filesystem::path& path) {
    if (!path.has_extension()) return nullptr;
    for (const OutputFormat& format : outputFormats)
        if (hasExtension(path, format.extension)) return &format;
    throw InputError("can't write {}: the name must end in {}, or in a slash for a folder of TIFF slices",
                     path.native(), fmt::join(volumeOutputExtensions(), ", "));
}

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
    const ImageStack stack = openImages(path, "", imageExtensions(), progress);
    Grid grid{stack.values.shape(), stack.spacing.value_or(Vec3{1, 1, 1}), {}, stack.axes};
    grid.origin = stack.origin.value_or(-grid.middle());
    checkPlacement(grid, path);
    return {stack.values, grid, stack.spacing.has_value()};
}

Array loadArray(const Array& array, Progress& progress) {
    return loadInOrder(array, "an image", progress);
}

void checkVolumeOutput(const std::filesystem::path& path, Shape size, bool overwrite) {
    const OutputFormat* format = outputFormatOf(path);
    if (format == nullptr) return checkSliceFolder(path, size, overwrite);
    constexpr double headerBytes = 1024;
    const double voxelBytes = 1.0 * sizeof(float) * size.columns * size.rows * size.planes;
    checkOutputFile(path, format->header == nullptr ? tiffStackBytes(size) : headerBytes + voxelBytes, overwrite);
    if (std::max({size.columns, size.rows, size.planes}) > format->longestSide)
        throw InputError("can't write {}: a size of {} x {} x {} passes the format's limit of {} a side", path.native(),
                         size.columns, size.rows, size.planes, format->longestSide);
}

void writeVolume(const std::filesystem::path& path, const Array& values, const Grid& grid, bool overwrite,
                 Progress& progress) {
    require(values.shape() == grid.size && grid.size.count() > 0, "the values fill the grid");
    checkVolumeOutput(path, grid.size, overwrite);
    const OutputFormat* format = outputFormatOf(path);
    if ((format == nullptr || format->header == nullptr) && grid.axes != Grid().axes)
        throw InputError("can't write {}: TIFF can't record the direction of a turned grid; use .mha, .nrrd or .nii",
                         path.native());
    if (format == nullptr) return writeSliceFolder(path, values, grid, overwrite, progress);

    AtomicFile file(path, overwrite);
    if (format->header == nullptr) {
        writeTiffStack(file, values, grid, [&](double fraction) { progress.advance(fraction); });
    } else {
        file.append(format->header(grid));
        double done = 0;
        forEachDensePiece(values, [&](std::span<const float> piece) {
            file.append(piece.data(), piece.size_bytes());
            progress.advance((done += piece.size()) / grid.size.count());
        });
    }
    file.commit();
}

std::vector<std::string> volumeOutputExtensions() {
    std::vector<std::string> extensions;
    for (const OutputFormat& format : outputFormats) extensions.emplace_back(format.extension);
    return extensions;
}

}  // namespace tomodesk
