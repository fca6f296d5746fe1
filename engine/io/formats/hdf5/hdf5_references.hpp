#pragma once

#include <string_view>

#include "engine/io/formats/hdf5/hdf5_file.hpp"

namespace tomodesk {

/// In a file of no known layout: the one dataset of images for `option`, "--flat" or "--dark", or with none, the one
/// stack. Throws InputError, with the candidates, if it can't tell which is meant.
std::string chooseDataset(const Hdf5File& file, std::string_view option);

}  // namespace tomodesk
