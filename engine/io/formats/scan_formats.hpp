// Readers of files that hold more than images, each in a file of its own. The table in scan.cpp lists them.
#pragma once

#include "engine/io/formats/image_stack.hpp"
#include "engine/io/scan.hpp"

namespace tomodesk {

/// Data Exchange or NXtomo, by what the file holds.
Scan openHdf5Scan(const std::filesystem::path& path, Progress& progress);
bool isHdf5Name(const std::string& name);
Scan openDataExchange(const std::filesystem::path& path, Progress& progress);
/// Nothing if the file has no such entry.
std::optional<Scan> openNxTomo(const std::filesystem::path& path, Progress& progress);
/// From a settings file of Nikon, Waygate or Bruker SkyScan.
Scan openScannerScan(const std::filesystem::path& path, Progress& progress);
/// By its settings file, else by the names of its images, else by its one HDF5 file.
Scan openScanFolder(const std::filesystem::path& folder, Progress& progress);

/// A scan whose frames are `images`, or the lines of a single image.
Scan scanOfImages(const ImageStack& images);

/// `images` as flats or darks of `frames`. Throws InputError, naming `subject`, if their size is another.
Array asReferences(const ImageStack& images, Shape frames, const std::string& subject);

}  // namespace tomodesk
