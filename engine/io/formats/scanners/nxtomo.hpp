#pragma once

#include "engine/io/formats/hdf5/hdf5_file.hpp"

namespace tomodesk {

/// The images for `option`, such as "--flat"; nothing if the file has no NXtomo entry.
std::optional<ImageStack> nxTomoReferences(const Hdf5File& file, std::string_view option, Progress& progress);

}  // namespace tomodesk
