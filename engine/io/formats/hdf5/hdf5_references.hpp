#pragma once

#include <string_view>

#include "engine/io/formats/images/image_stack.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// The images for `option`, such as "--flat", in an HDF5 file: those of that kind in Data Exchange or NXtomo, else the
/// one dataset of images that there is. Throws InputError, with the candidates, if it can't tell which is meant.
ImageStack openHdf5References(const std::filesystem::path& path, std::string_view option, Progress& progress,
                              const ScanReading& reading);

}  // namespace tomodesk
