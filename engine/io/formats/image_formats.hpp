// One reader for each image format, each in a file of its own. All check the header against the file's length.
#pragma once

#include <string_view>
#include <vector>

#include "engine/geometry/grid.hpp"
#include "engine/io/formats/image_stack.hpp"

namespace tomodesk {

ImageStack openTiff(const std::filesystem::path& path, Progress& progress);
ImageStack openPng(const std::filesystem::path& path, Progress& progress);
ImageStack openMetaImage(const std::filesystem::path& path, Progress& progress);
ImageStack openNrrd(const std::filesystem::path& path, Progress& progress);
ImageStack openNifti(const std::filesystem::path& path, Progress& progress);

/// The images of a folder, one after another. `option` is empty for frames and slices, whose numbering must have no
/// gap; "--flat" or "--dark" picks the images that are named so.
ImageStack openImageFolder(const std::filesystem::path& folder, std::string_view option, Progress& progress);

/// These images of a folder, which must be alike, one after another.
ImageStack openImageFiles(const std::filesystem::path& folder, const std::vector<std::string>& names,
                          Progress& progress);

/// Sorted names, without the hidden ones.
struct FolderListing {
    std::vector<std::string> files, folders;
};
FolderListing listFolder(const std::filesystem::path& folder);
/// Whether a file of this name counts among a folder's images.
bool isImageName(const std::string& name);
/// Throws InputError if there are none.
std::vector<std::string> listImages(const std::filesystem::path& folder);

/// A folder, or a file by its extension. `known` lists the caller's extensions, for the message about an unknown one.
ImageStack openImages(const std::filesystem::path& path, std::string_view option, const std::vector<std::string>& known,
                      Progress& progress);
std::vector<std::string> imageExtensions();

}  // namespace tomodesk
