// The layouts of HDF5 files.
#pragma once

#include <string_view>

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/keys.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

StoredScan openDataExchange(const Hdf5File& file, const ScanReading& reading);
/// Nothing if the file has no such entry.
std::optional<StoredScan> openNxTomo(const Hdf5File& file, Progress& progress);
/// The images for `option`, such as keys::flat; nothing if the file is not of that layout.
std::optional<ImageStack> dataExchangeReferences(const Hdf5File& file, OptionId option, Progress& progress,
                                                 const ScanReading& reading);
std::optional<ImageStack> nxTomoReferences(const Hdf5File& file, OptionId option, Progress& progress);

/// In a file of no known layout: the one dataset of images for `option`, keys::flat or keys::dark, or with none, the
/// one stack. Throws InputError, with the candidates, if it can't tell which is meant.
std::string chooseDataset(const Hdf5File& file, OptionId option);

}  // namespace tomodesk
