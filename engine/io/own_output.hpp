// Telling tomodesk's results from scans. None of these throws: what can't be read is not ours.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tomodesk {

/// A text near the start of every picture that tomodesk writes.
inline constexpr std::string_view pictureMark = "tomodesk-picture";

/// A reconstruction in any format, slice folders too: its record gives a unit. The stacks of `project` and `simulate`
/// have a record with none.
bool isOwnVolume(const std::filesystem::path& path);

/// The unit in the record of such a volume; else empty.
std::string recordedUnit(const std::filesystem::path& path);

/// Such a volume, a picture or a checkpoint folder.
bool isOwnOutput(const std::filesystem::path& path);

}  // namespace tomodesk
