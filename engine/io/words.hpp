// Small text helpers that no locale changes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tomodesk {

inline bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::string lowerCase(std::string_view text);

/// Whether the file's name ends in `extension`, which is in lower case, in either case.
bool hasExtension(const std::filesystem::path& path, std::string_view extension);

/// The non-empty stretches of `text` between any of `separators`. The second fills a vector that is used again.
std::vector<std::string_view> splitWords(std::string_view text, std::string_view separators);
void splitWords(std::string_view text, std::string_view separators, std::vector<std::string_view>& words);

/// The whole of `word` as a number, which may be NaN or infinite.
std::optional<double> parseNumber(std::string_view word);

/// The start of a user's text, fit for a message.
std::string excerpt(std::string_view text);

/// How many mm a unit of length is, in any letter case and usual spelling, such as "um", "Microns" or "inches".
/// Nothing for any other text, the empty one too: an unknown unit is never mm.
std::optional<double> millimetresPer(std::string_view unit);

}  // namespace tomodesk
