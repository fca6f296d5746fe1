#include "engine/io/words.hpp"

#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace tomodesk {

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return lower;
}

bool hasExtension(const std::filesystem::path& path, std::string_view extension) {
    return lowerCase(path.filename().native()).ends_with(extension);
}

void splitWords(std::string_view text, std::string_view separators, std::vector<std::string_view>& words) {
    words.clear();
    const auto separates = [&](char letter) { return std::ranges::find(separators, letter) != separators.end(); };
    for (auto begin = text.begin(); (begin = std::find_if_not(begin, text.end(), separates)) != text.end();) {
        const auto end = std::find_if(begin, text.end(), separates);
        words.emplace_back(begin, end);
        begin = end;
    }
}

std::optional<double> parseNumber(std::string_view word) {
    if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end()) return std::nullopt;
    return value;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 60;
    std::string shown(text.substr(0, longest));
    shown.resize(simdutf::validate_utf8_with_errors(shown.data(), shown.size()).count);
    std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, ' ');
    return '"' + shown + (shown.size() < text.size() ? "...\"" : "\"");
}

std::optional<double> millimetresPer(std::string_view unit) {
    static const std::map<std::string, double> units{
        {"m", 1e3},        {"meter", 1e3},      {"cm", 10},           {"mm", 1},    {"millimeter", 1},
        {"um", 1e-3},      {"micron", 1e-3},    {"microns", 1e-3},    {"µm", 1e-3}, {"μm", 1e-3},
        {"\xB5m", 1e-3},   {"\\u00b5m", 1e-3},  {"micrometer", 1e-3}, {"nm", 1e-6}, {"metre", 1e3},
        {"millimetre", 1}, {"micrometre", 1e-3}};
    const auto found = units.find(lowerCase(unit));
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tomodesk
