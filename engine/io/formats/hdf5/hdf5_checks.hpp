// HDF5 gives zeros for what was never written or can't be opened, so that is looked for first, under its lock.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "engine/io/formats/hdf5/hdf5_library.hpp"
#include "kernels/base/block.hpp"

namespace tomodesk {

class Hdf5Mosaic;

/// Whether `name` is in `file`. Throws InputError, with the missing file, if a link on the way leads nowhere.
bool leadsSomewhere(hid_t file, const std::string& name, const std::string& subject);

/// Adds each file on the way to `name`, which is there, to `files`.
void addLinkedFiles(hid_t file, const std::string& name, std::set<std::filesystem::path>& files);

/// Where a dataset's values lie, through any virtual datasets.
struct Hdf5Sources {
    std::set<std::filesystem::path> files;
    /// Whether compressed chunks span most of a frame's rows.
    bool wholePlanes = false;
    /// Of the sources whose compressed chunks span frames: how many, and the most in one layer of chunks.
    Index deepSources = 0, layerChunks = 0;
    double layerBytes = 0;
    /// Null unless the dataset is virtual, and no scalar.
    std::shared_ptr<const Hdf5Mosaic> mosaic;
};

/// Throws InputError unless HDF5 can read and decode every value of `dataset`.
Hdf5Sources checkComplete(hid_t dataset, const std::string& subject);

}  // namespace tomodesk
