// Sorts the files of a folder by what they may be.
#pragma once

#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/segments.hpp"

namespace tomodesk {

template <class Test>
Names those(Names names, Test test) {
    std::erase_if(names, [&](const std::string& name) { return !test(name); });
    return names;
}

Names inside(const std::filesystem::path& subfolder, Names names);
/// For a message.
std::string brief(const Names& names);
SeveralScans severalScans(const std::filesystem::path& folder, const Names& names);

bool isPreview(const std::string& name);
bool isSurelyReference(const std::string& name);
bool isSettingsName(const std::string& name);

/// The files that may be frames, flats or darks.
Names framesAmong(const std::filesystem::path& folder, const Names& files, const ScanReading& reading);
/// Files of formats that hold stacks, and so are no folder's images.
Names stacksAmong(const Names& files);

/// A folder's files, without our own results.
struct FolderContents {
    FolderContents(std::filesystem::path path, const Names& names, Progress& progress, const ScanReading& reading);

    Names stacks() const { return stacksAmong(files); }

    std::filesystem::path folder;
    Names files, previews;
    std::vector<Series> series;
    Series leading;
};

}  // namespace tomodesk
