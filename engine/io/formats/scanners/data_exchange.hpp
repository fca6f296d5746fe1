#pragma once

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// The images for `option`, such as "--flat"; nothing if the file is not Data Exchange.
std::optional<ImageStack> dataExchangeReferences(const Hdf5File& file, std::string_view option, Progress& progress,
                                                 const ScanReading& reading);

}  // namespace tomodesk
