// One reader for each image format, each in a file of its own. All check the header against the file's length.
#pragma once

#include <vector>

#include "engine/io/formats/format_table.hpp"
#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/formats/images/image_stack.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

OpenImages openTiff, openMrc, openMetaImage, openNrrd, openNifti, openDicom;
/// Orders `names` by what their headers say, if that tells.
ImageStack openDicomSeries(const std::filesystem::path& folder, Names& names, Progress& progress);

/// By its extension, or else by its content, since such files often have none.
bool isDicom(const std::filesystem::path& path);
bool hasDicomMark(const std::filesystem::path& path);

/// The header that lies beside a .raw or .vol file; empty if there is none.
std::filesystem::path vgiBeside(const std::filesystem::path& voxels);

/// One file. `use` is for the message about an unknown format.
ImageStack openImageFile(const std::filesystem::path& path, Progress& progress, FileUse use = FileUse::readVolume);
/// A file, a Zarr store or a folder. In a folder, `option` is empty for frames and slices, whose numbering must have
/// no gap; keys::flat or keys::dark picks the images that are named so. `cacheBytes` is as in ScanReading.
ImageStack openImages(const std::filesystem::path& path, OptionId option, FileUse use, Progress& progress,
                      std::optional<Index> cacheBytes = {});

/// Sorted names, without the hidden ones.
struct FolderListing {
    Names files, folders;
};
FolderListing listFolder(const std::filesystem::path& folder);
Names withoutOwnOutputs(const std::filesystem::path& folder, const Names& files, const Progress& progress);
/// TIFF and PNG files; and those of other formats, unless they lie beside a series of the former.
Names imagesAmong(const std::filesystem::path& folder, const Names& files);
InputError noImagesIn(const std::filesystem::path& folder);
/// As groupIntoSeries, but DICOM files are one series whatever their names, unless those mark flats or darks.
std::vector<Series> groupImages(const std::filesystem::path& folder, const Names& names);

/// Puts the `names` of one series in order, and opens them.
ImageStack openFrames(const std::filesystem::path& folder, Names& names, Progress& progress);
/// These images of a folder, which must be alike, one after another.
ImageStack openImageFiles(const std::filesystem::path& folder, const Names& names, Progress& progress);
/// The same, of `files` that are open.
ImageStack joinedStacks(const std::filesystem::path& folder, const Names& names, const std::vector<ImageStack>& files);

constexpr const char* hdf5VolumeName = "volume";

ImageStack openHdf5Volume(const std::filesystem::path& path, Progress& progress);

/// By what the folder holds.
bool isZarr(const std::filesystem::path& folder);
/// A Zarr array, or the finest level of an OME-Zarr image. `cacheBytes` is as in ScanReading.
ImageStack openZarr(const std::filesystem::path& folder, Progress& progress, std::optional<Index> cacheBytes);

}  // namespace tomodesk
