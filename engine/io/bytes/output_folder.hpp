// Outputs that are folders: slice_0000.tif and so on, or OME-Zarr. One is replaced as a whole, and only if it holds
// nothing but the files of such a volume.
#pragma once

#include <filesystem>

#include "engine/io/bytes/output_place.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Throws InputError unless `path` is free, or an empty folder, or `overwrite` allows replacing it and all that it
/// holds `belongs` to a volume.
void checkReplaceableFolder(const std::filesystem::path& path, bool overwrite,
                            bool (*belongs)(const std::filesystem::directory_entry&));

/// A hidden folder beside an output. The unfinished volume in it goes when it does.
class HiddenFolder {
public:
    explicit HiddenFolder(const std::filesystem::path& output);
    ~HiddenFolder() { removeUnfinished(path_); }

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    Descriptor mark_;
};

/// Makes a file, or a folder with all that is in it, outlast a power cut.
void flushTree(const std::filesystem::path& root, const std::filesystem::path& shownName, Progress& progress);

/// Renames a file or a folder to `output`, with the permissions of what it replaces, which is removed.
void moveIntoPlace(const std::filesystem::path& fresh, const std::filesystem::path& output);

}  // namespace tomodesk
