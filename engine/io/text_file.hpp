#pragma once

#include <filesystem>
#include <string>

#include "kernels/base/portable.hpp"

namespace tomodesk {

inline constexpr Index maxTextFileBytes = Index{256} << 20;

/// A UTF-8 or UTF-16 file as UTF-8, without its byte order mark. Throws InputError, naming the file, if it can't be
/// read, is in another encoding or is longer than `maxBytes`.
std::string readTextFile(const std::filesystem::path& path, Index maxBytes = maxTextFileBytes);

/// The same, but text that is not UTF-8 counts as Latin-1. For scanners' files, which are ASCII but for a few signs
/// and names in the code page of the scanner's computer.
std::string readTextInAnyCodePage(const std::filesystem::path& path, Index maxBytes);

}  // namespace tomodesk
