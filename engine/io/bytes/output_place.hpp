// What writing a file and writing a folder have in common.
#pragma once

#include <filesystem>

namespace tomodesk {

/// Absolute, with links followed and no slash at the end.
std::filesystem::path resolvedOutput(const std::filesystem::path& path);

/// Throws InputError unless the folder that is to hold `path` exists, is writable and has room for `bytes`.
void checkRoomFor(const std::filesystem::path& path, double bytes);

/// A hidden name that nothing has yet, in the same folder.
std::filesystem::path temporaryNameBeside(const std::filesystem::path& path);

/// Makes the names in a folder outlast a power cut, where the file system can.
void flushFolder(const std::filesystem::path& folder);

/// Throws InputError with what errno says, unless `succeeded`.
void checkWritten(bool succeeded, const std::filesystem::path& path);

}  // namespace tomodesk
