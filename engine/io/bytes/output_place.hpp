// What writing a file and writing a folder have in common.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "engine/io/bytes/descriptor.hpp"

namespace tomodesk {

/// Absolute, with links followed and no slash at the end.
std::filesystem::path resolvedOutput(const std::filesystem::path& path);

/// Throws InputError unless the folder that is to hold `path` exists, is writable and has room for `bytes`. First
/// removes the unfinished outputs that killed runs left there.
void checkRoomFor(const std::filesystem::path& path, double bytes);

/// A hidden name that nothing has yet, in the same folder.
std::filesystem::path temporaryNameBeside(const std::filesystem::path& path);

/// Marks a file or folder with such a name as being written, for as long as `descriptor` is open.
void markInUse(int descriptor);

std::vector<std::filesystem::directory_entry> entriesOf(const std::filesystem::path& folder, std::error_code& error);

constexpr std::string_view slicePrefix = "slice_", sliceSuffix = ".tif", dicomSuffix = ".dcm", draftPrefix = "draft-";
bool isSlice(const std::filesystem::directory_entry& entry);
bool isDicomSlice(const std::filesystem::directory_entry& entry);
/// A chunk, a folder of them, or metadata.
bool isPartOfZarr(const std::filesystem::directory_entry& entry);

/// Removes a file, or a folder with a volume or its draft. Anything else that found its way into the folder is kept.
void removeUnfinished(const std::filesystem::path& path);

/// Makes the names in a folder outlast a power cut, where the file system can.
void flushFolder(const std::filesystem::path& folder);

}  // namespace tomodesk
