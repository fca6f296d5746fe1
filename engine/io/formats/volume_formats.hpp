// The formats whose metadata are JSON: our volumes in HDF5, and Zarr.
#pragma once

#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

constexpr const char* hdf5VolumeName = "volume";

ImageStack openHdf5Volume(const std::filesystem::path& path, Progress& progress);

/// By what the folder holds.
bool isZarr(const std::filesystem::path& folder);
/// A Zarr array, or the finest level of an OME-Zarr image. `cacheBytes` is as in ScanReading.
ImageStack openZarr(const std::filesystem::path& folder, Progress& progress, std::optional<Index> cacheBytes);

}  // namespace tomodesk
