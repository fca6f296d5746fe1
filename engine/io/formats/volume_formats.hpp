// The formats that hold volumes alone, and are read as tomodesk writes them.
#pragma once

#include "engine/io/formats/image_stack.hpp"

namespace tomodesk {

constexpr const char* hdf5VolumeName = "volume";

ImageStack openHdf5Volume(const std::filesystem::path& path, Progress& progress);

/// By what the folder holds.
bool isZarr(const std::filesystem::path& folder);
/// The finest level of an uncompressed OME-Zarr 0.4 image of three axes.
ImageStack openZarr(const std::filesystem::path& folder, Progress& progress);

}  // namespace tomodesk
