#pragma once

#include <H5Ipublic.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// Where HDF5 finds what `file` calls `given`.
std::optional<std::filesystem::path> findLinked(const std::filesystem::path& given, const std::filesystem::path& file);
/// The object that a soft link names, or the file that an external link does.
std::string linkTarget(hid_t file, const std::string& name);

/// The library takes some 15 kB for each source as it opens a virtual dataset. This opens nothing, and throws
/// InputError if that passes the memory limit, of which `cacheBytes` is a sixteenth.
void checkSourceCount(hid_t file, const std::string& name, const std::string& subject,
                      std::optional<Index> cacheBytes = {});

/// Those source files that exist, of a dataset in `file` with these `creation` properties.
std::vector<std::filesystem::path> presentSources(hid_t creation, const std::filesystem::path& file);

/// What a virtual dataset takes from another dataset.
struct VirtualMapping {
    std::filesystem::path file;
    std::string dataset;
    /// Limited selections, of the virtual dataset and of the source. Their extents mean nothing.
    hid_t target, part;
};

/// Visits the mappings of a virtual dataset in `file`, which has this `space` and these `creation` properties, under
/// the library's lock. Throws InputError, naming `subject`, if a source's file is missing or the sources leave some of
/// it empty. Gaps that are in every frame of an unlimited dataset are allowed; the result says if there are any.
bool forEachMapping(hid_t creation, hid_t space, const std::filesystem::path& file, const std::string& subject,
                    const std::function<void(const VirtualMapping&)>& visit);

}  // namespace tomodesk
