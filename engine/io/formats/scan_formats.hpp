// Readers of files that hold more than images, each in a file of its own. format_table.cpp lists them.
#pragma once

#include "engine/io/formats/images/image_formats.hpp"

namespace tomodesk {

/// From a file whose format has a reader of settings.
StoredScan openScannerScan(const std::filesystem::path& path, Progress& progress);
/// By its settings file, else by the names of its images, else by its one file or subfolder that holds a scan.
StoredScan openScanFolder(const std::filesystem::path& folder, Progress& progress, const ScanReading& reading);

using OpenFiles = std::function<ImageStack(const Names& names)>;
/// Gives a scan of these `frames`, unless it has them, the flats and darks that are named so among the `others`, and
/// removes those series. All names are from `folder` on, and may be in subfolders.
void addNamedReferences(StoredScan& scan, const std::filesystem::path& folder, const Names& frames,
                        std::vector<Series>& others, const OpenFiles& open);
/// What `option`, keys::flat or keys::dark, names: a file of any format, or a folder.
ImageStack openReferenceStack(const std::filesystem::path& path, OptionId option, Progress& progress,
                              const ScanReading& reading);

bool isRawName(const std::string& name);
ImageStack openRawFile(const std::filesystem::path& path, const RawLayout& layout);
ImageStack openRawFiles(const std::filesystem::path& folder, const Names& names, const RawLayout& layout,
                        Progress& progress);
/// Nothing unless `path` is a raw file, or a folder with some.
std::optional<ImageStack> openRawReferences(const std::filesystem::path& path, const RawLayout& layout, OptionId option,
                                            Progress& progress);

/// `middle` + `offset`, with a doubt about `option` since the sign is a guess. `keys` names where it came from.
double guessOffset(StatedGeometry& geometry, OptionId option, double middle, double offset, std::string_view keys);

/// Runs `read`, which gets what `option` would replace. Its bad input refuses only jobs that don't give the option.
template <class Read>
void readUnlessReplaced(StatedGeometry& geometry, OptionId option, Read read) {
    try {
        read();
    } catch (const InputError& error) {
        geometry.doubts.push_back({option, error.what(), true});
    }
}

/// Makes frames of `images` if they are sinograms: as `reading` says, or else the names of their `folder` and files.
ImageStack inViewOrder(ImageStack images, const std::filesystem::path& folder, const ScanReading& reading);

/// Of the finite values of one image.
double meanOf(const Array& images, Index plane);
void invertIfNegative(StoredScan& scan, Progress& progress);

/// A scan whose frames are `images`, or the lines of a single image.
StoredScan scanOfImages(const ImageStack& images);

/// `images` as flats or darks of `frames`. Throws InputError, naming `subject`, if their size is another.
Array asReferences(const ImageStack& images, Shape frames, const std::string& subject);

}  // namespace tomodesk
