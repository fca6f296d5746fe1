// One reader for each image format, each in a file of its own. All check the header against the file's length.
#pragma once

#include <string_view>
#include <vector>

#include "engine/core/errors.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

ImageStack openTiff(const std::filesystem::path& path, Progress& progress);
ImageStack openPng(const std::filesystem::path& path, Progress& progress);
ImageStack openJpeg(const std::filesystem::path& path, Progress& progress);
ImageStack openBmp(const std::filesystem::path& path, Progress& progress);
ImageStack openMrc(const std::filesystem::path& path, Progress& progress);
ImageStack openMetaImage(const std::filesystem::path& path, Progress& progress);
ImageStack openNrrd(const std::filesystem::path& path, Progress& progress);
ImageStack openNifti(const std::filesystem::path& path, Progress& progress);
ImageStack openDicom(const std::filesystem::path& path, Progress& progress);
/// Orders `names` by what their headers say, if that tells.
ImageStack openDicomSeries(const std::filesystem::path& folder, std::vector<std::string>& names, Progress& progress);

/// By its extension, or else by its content, since such files often have none.
bool isDicom(const std::filesystem::path& path);
/// Whether a file of this name counts among a folder's images.
bool isImageName(const std::string& name);
bool isTiffOrPngName(const std::string& name);

/// One file, by its extension. `known` lists the caller's extensions, for the message about an unknown one.
ImageStack openImageFile(const std::filesystem::path& path, Progress& progress,
                         const std::vector<std::string>& known = {});
/// A file, a Zarr store or a folder. In a folder, `option` is empty for frames and slices, whose numbering must have
/// no gap; "--flat" or "--dark" picks the images that are named so. `cacheBytes` is as in ScanReading.
ImageStack openImages(const std::filesystem::path& path, std::string_view option, const std::vector<std::string>& known,
                      Progress& progress, std::optional<Index> cacheBytes = {});
std::vector<std::string> imageExtensions();

/// Sorted names, without the hidden ones.
struct FolderListing {
    std::vector<std::string> files, folders;
};
FolderListing listFolder(const std::filesystem::path& folder);
std::vector<std::string> withoutOwnOutputs(const std::filesystem::path& folder, const std::vector<std::string>& files,
                                           const Progress& progress);
/// TIFF and PNG files; and those of other formats, unless they lie beside a series of the former.
std::vector<std::string> imagesAmong(const std::filesystem::path& folder, const std::vector<std::string>& files);
InputError noImagesIn(const std::filesystem::path& folder);
/// As groupIntoSeries, but DICOM files are one series whatever their names, unless those mark flats or darks.
std::vector<std::vector<std::string>> groupImages(const std::filesystem::path& folder,
                                                  const std::vector<std::string>& names);

ImageStack openImageFolder(const std::filesystem::path& folder, std::string_view option, Progress& progress);
/// Puts the `names` of one series in order, and opens them.
ImageStack openFrames(const std::filesystem::path& folder, std::vector<std::string>& names, Progress& progress);
/// These images of a folder, which must be alike, one after another.
ImageStack openImageFiles(const std::filesystem::path& folder, const std::vector<std::string>& names,
                          Progress& progress);
/// The same, of `files` that are open.
ImageStack joinedStacks(const std::filesystem::path& folder, const std::vector<std::string>& names,
                        const std::vector<ImageStack>& files);

}  // namespace tomodesk
