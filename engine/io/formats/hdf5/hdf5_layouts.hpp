// The layouts of HDF5 files, and their numbers in the units that attributes state.
#pragma once

#include "engine/io/formats/hdf5/hdf5_file.hpp"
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

/// Empty if none is stated.
std::string unitOf(const Hdf5File& file, const std::string& name);

/// Angles of no stated unit are degrees. Throws InputError for an unknown one.
std::vector<double> readDegrees(const Hdf5File& file, const std::string& name);

/// In mm, without its sign; of several, the one at `index`. Nothing if it is absent, 0, unreadable or of no known unit.
/// In the last two cases `geometry` gets a doubt about `option`.
std::optional<double> readLength(const Hdf5File& file, const std::string& name, OptionId option,
                                 StatedGeometry& geometry, Index index = 0);

}  // namespace tomodesk
