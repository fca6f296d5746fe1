// Each parser that we wrote, fed with arbitrary bytes. It may accept or refuse them, and do nothing else.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace tomodesk::fuzz {

/// Each has a folder of that name in seeds/.
std::span<const std::string_view> targetNames();

/// Writes `bytes` into `folder` under the names that the target's parsers take, and opens them. Returns how many
/// accepted them; it swallows InputError alone.
int feed(std::string_view target, std::string_view bytes, const std::filesystem::path& folder);

}  // namespace tomodesk::fuzz
