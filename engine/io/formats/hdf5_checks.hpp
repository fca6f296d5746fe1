// HDF5 gives zeros for what was never written or can't be opened, so that is looked for first, under its lock.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/io/formats/hdf5_identifier.hpp"
#include "kernels/shared/block.hpp"

namespace tomodesk {

/// Whether `name` is in `file`. Throws InputError, with the missing file, if a link on the way leads nowhere.
bool leadsSomewhere(hid_t file, const std::string& name, const std::string& subject);

/// Where a dataset's values lie, through any virtual datasets.
struct Hdf5Sources {
    std::set<std::filesystem::path> files;
    /// Whether compressed chunks span most of a frame's rows.
    bool wholePlanes = false;
    /// Of the sources whose compressed chunks span frames: how many, and the most in one layer of chunks.
    Index deepSources = 0, layerChunks = 0;
    double layerBytes = 0;
    /// Unlimited virtual sources. Unless they stay open, HDF5 reads them at the size that they had when they were made.
    std::vector<std::shared_ptr<Hdf5Identifier>> heldOpen;
};

/// Throws InputError unless HDF5 can read and decode every value of `dataset`.
Hdf5Sources checkComplete(hid_t dataset, const std::string& subject);

}  // namespace tomodesk
