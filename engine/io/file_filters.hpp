#pragma once

#include <string>
#include <vector>

namespace tomodesk {

enum class FileUse { readScan, readVolume, writeVolume };

/// Of all formats that have this use, in lower case with the dot.
std::vector<std::string> extensionsFor(FileUse use);

/// For a file dialog, such as "TIFF (*.tif *.tiff)". Those for reading start with one for all formats, and end with one
/// for any file.
std::vector<std::string> fileFilters(FileUse use);

}  // namespace tomodesk
