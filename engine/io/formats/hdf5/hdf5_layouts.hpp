// The layouts of HDF5 files.
#pragma once

#include <string_view>

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

StoredScan openDataExchange(const Hdf5File& file, const ScanReading& reading);
/// Nothing if the file has no such entry.
std::optional<StoredScan> openNxTomo(const Hdf5File& file, Progress& progress);
/// The images for `option`, such as "--flat"; nothing if the file is not of that layout.
std::optional<ImageStack> dataExchangeReferences(const Hdf5File& file, std::string_view option, Progress& progress,
                                                 const ScanReading& reading);
std::optional<ImageStack> nxTomoReferences(const Hdf5File& file, std::string_view option, Progress& progress);

/// In a file of no known layout: the one dataset of images for `option`, "--flat" or "--dark", or with none, the one
/// stack. Throws InputError, with the candidates, if it can't tell which is meant.
std::string chooseDataset(const Hdf5File& file, std::string_view option);

}  // namespace tomodesk
