// Volumes and projection stacks in files. The name chooses the format; one that ends in a slash or has no extension is
// a folder of TIFF slices. volume_draft.hpp writes them bit by bit, as integers, and with their unit and job.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

struct Volume {
    /// Stays in the file; loadArray brings it into memory.
    Array values;
    /// Centred on the origin if the file gives no position.
    Grid grid;
    /// False if the file gives no voxel size, so that the grid's 1 mm is a guess.
    bool voxelStated = false;
    /// Every file that it is read from.
    std::vector<std::filesystem::path> files;
    /// Of the values, such as "1/mm" or "HU"; empty if the file states none.
    std::string unit;
    /// Of a volume that was resampled from a grid that doesn't fill this one: that grid. All else is filling.
    std::optional<Grid> original;
};

/// Reads and checks the headers, but no voxels.
Volume openVolume(const std::filesystem::path& path, Progress& progress);

/// Reads an array into host memory on several threads. Throws InputError if it is larger than the machine's memory.
Array loadArray(const Array& array, Progress& progress);

/// Throws the InputError that writeVolume would: for an unknown extension, an existing output, a missing or
/// unwritable folder, or too little disk. Call it before the long work. Any `size` is safe, however absurd.
void checkVolumeOutput(const std::filesystem::path& path, Shape size, bool overwrite);

/// Writes float32, whole or not at all, from wherever `values` lives. For a projection stack, pass
/// Grid::centred(shape, {pixelWidth, pixelHeight, 1}): openScan gives that pixel size back.
void writeVolume(const std::filesystem::path& path, const Array& values, const Grid& grid, bool overwrite,
                 Progress& progress);

}  // namespace tomodesk
