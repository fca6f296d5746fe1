// Datasets whose values lie in plain files. HDF5 looks for those in the working folder, and takes what they lack for
// zeros. These functions need its lock.
#pragma once

#include <H5Ipublic.h>

#include <memory>
#include <set>

#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

bool hasExternalValues(hid_t dataset);

/// The files end to end, read past the library. They are looked for beside the dataset's own file first,
/// and are added to `files`.
std::shared_ptr<ByteSource> externalValues(hid_t dataset, const std::string& subject,
                                           std::set<std::filesystem::path>& files);

/// Throws InputError unless the library would read the same.
void checkExternalValues(hid_t dataset, const std::string& subject, std::set<std::filesystem::path>& files);

}  // namespace tomodesk
