#pragma once

#include <H5Ipublic.h>

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/shared/portable.hpp"

namespace tomodesk {

/// What a virtual dataset takes from another dataset.
struct VirtualSource {
    std::filesystem::path file;
    std::string dataset;
    /// The least number of values that it must have, and, where that is known, the least size of each dimension.
    Index values = 0;
    std::vector<std::size_t> sizes;
};

/// For a virtual dataset in `file`, under the library's lock. Throws InputError, naming `subject`, if a source's file
/// is missing or the sources leave some of it empty.
std::vector<VirtualSource> virtualSources(hid_t dataset, const std::filesystem::path& file, const std::string& subject);

}  // namespace tomodesk
