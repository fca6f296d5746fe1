#include "engine/io/formats/hdf5/hdf5_library.hpp"

#include <H5PLpublic.h>
#include <dlfcn.h>

namespace tomodesk {
namespace {

/// A scan that another program holds open, or on a disk without locks, can still be read.
struct NoFileLocking {
    void apply(hid_t list) const { H5Pset_file_locking(list, false, true); }
};

std::filesystem::path folderOfCodeAt(const void* address) {
    Dl_info module{};
    return dladdr(address, &module) == 0 ? "" : std::filesystem::path(module.dli_fname).parent_path();
}

/// A wheel brings its own, beside the module that holds this code. Other installations have them near HDF5.
std::string pluginFolder() {
    const auto beside = folderOfCodeAt(&hdf5Mutex) / "hdf5-plugins";
    if (std::error_code absent; beside.is_absolute() && is_directory(beside, absent)) return beside;
    return folderOfCodeAt(reinterpret_cast<const void*>(&H5PLappend)) / TOMODESK_HDF5_PLUGINS;
}

}  // namespace

HighFive::File openHdf5(const std::filesystem::path& path) {
    using HighFive::File;
    static std::once_flag filtersAdded;
    std::call_once(filtersAdded, [] {
        registerLzf();
        // After HDF5_PLUGIN_PATH, and HDF5's own folder.
        H5PLappend(pluginFolder().c_str());
    });
    HighFive::FileAccessProps unlocked;
    unlocked.add(NoFileLocking());
    try {
        return File(path.string(), File::ReadOnly, unlocked);
    } catch (const HighFive::FileException&) {
        // If h5py has it open in this process, HDF5 insists on the same locking.
        return File(path.string(), File::ReadOnly);
    }
}

std::filesystem::path homeOf(hid_t dataset) {
    std::array<char, 4096> name{};
    H5Fget_name(dataset, name.data(), name.size());
    return name.data();
}

}  // namespace tomodesk
