// Users' names, which may be any bytes, as text for files.
#pragma once

#include <string>
#include <string_view>

namespace tomodesk {

/// Bytes that are not UTF-8 become the replacement character.
std::string validUtf8(std::string_view text);

/// The same, with spaces for control characters, and with as many whole characters as fit in `mostBytes`.
std::string oneLine(std::string_view text, std::size_t mostBytes = std::string::npos);

}  // namespace tomodesk
