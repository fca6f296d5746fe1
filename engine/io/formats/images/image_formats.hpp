// One reader for each image format, each in a file of its own. All check the header against the file's length.
#pragma once

#include <string_view>
#include <vector>

#include "engine/core/errors.hpp"
#include "engine/geometry/grid.hpp"
#include "engine/io/formats/format_table.hpp"
#include "engine/io/keys.hpp"

namespace tomodesk {

OpenImages openTiff, openMrc, openMetaImage, openNrrd, openNifti, openDicom;
/// Orders `names` by what their headers say, if that tells.
ImageStack openDicomSeries(const std::filesystem::path& folder, std::vector<std::string>& names, Progress& progress);

/// By its extension, or else by its content, since such files often have none.
bool isDicom(const std::filesystem::path& path);
bool hasDicomMark(const std::filesystem::path& path);

/// One file. `use` is for the message about an unknown format.
ImageStack openImageFile(const std::filesystem::path& path, Progress& progress, FileUse use = FileUse::readVolume);
/// A file, a Zarr store or a folder. In a folder, `option` is empty for frames and slices, whose numbering must have
/// no gap; keys::flat or keys::dark picks the images that are named so. `cacheBytes` is as in ScanReading.
ImageStack openImages(const std::filesystem::path& path, OptionId option, FileUse use, Progress& progress,
                      std::optional<Index> cacheBytes = {});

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

/// Puts the `names` of one series in order, and opens them.
ImageStack openFrames(const std::filesystem::path& folder, std::vector<std::string>& names, Progress& progress);
/// These images of a folder, which must be alike, one after another.
ImageStack openImageFiles(const std::filesystem::path& folder, const std::vector<std::string>& names,
                          Progress& progress);
/// The same, of `files` that are open.
ImageStack joinedStacks(const std::filesystem::path& folder, const std::vector<std::string>& names,
                        const std::vector<ImageStack>& files);

}  // namespace tomodesk
