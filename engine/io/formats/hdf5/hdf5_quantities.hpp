// Numbers of an HDF5 file, in the units that their attributes state.
#pragma once

#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// Empty if none is stated.
std::string unitOf(const Hdf5File& file, const std::string& name);

/// Angles of no stated unit are degrees. Throws InputError for an unknown one.
std::vector<double> readDegrees(const Hdf5File& file, const std::string& name);

/// In mm, without its sign; of several, the one at `index`. Nothing if it is absent, 0, unreadable or of no known unit.
/// In the last two cases `geometry` gets a doubt about `option`.
std::optional<double> readLength(const Hdf5File& file, const std::string& name, OptionId option,
                                 StatedGeometry& geometry, Index index = 0);

}  // namespace tomodesk
