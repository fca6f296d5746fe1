#pragma once

#include <H5Ipublic.h>

#include <filesystem>
#include <functional>
#include <string>

namespace tomodesk {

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
