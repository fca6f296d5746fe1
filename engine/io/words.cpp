#include "engine/io/words.hpp"

#include <fmt/ranges.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>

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

std::vector<std::string_view> splitWords(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> words;
    splitWords(text, separators, words);
    return words;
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
    // The micro sign and the ring have twins in Unicode, and also come in Latin-1 and as ImageJ escapes them.
    static const std::pair<double, const char*> spellings[] = {
        {1e6, "km kilometer kilometre"},
        {1e3, "m meter metre"},
        {1e2, "dm decimeter decimetre"},
        {10, "cm centimeter centimetre"},
        {1, "mm millimeter millimetre"},
        {1e-3, "um µm μm \xB5m \\u00b5m \\u03bcm mum micron micrometer micrometre mikrometer"},
        {1e-6, "nm nanometer nanometre"},
        {1e-7, "å Å \u212B \xC5 \\u00c5 \\u212b ang angstrom angstroem ångström Ångström"},
        {1e-9, "pm picometer picometre"},
        {25.4, "in inch inches"},
        {0.0254, "mil thou"},
        {304.8, "ft foot feet"}};
    const std::string name = lowerCase(fmt::to_string(fmt::join(splitWords(unit, " \t\r\n-_."), "")));
    std::vector<std::string_view> words;
    for (const auto& [millimetres, names] : spellings) {
        splitWords(names, " ", words);
        // A symbol has no plural: "ms" is no length.
        for (const std::string_view word : words)
            if (name == word || (word.size() > 3 && name == std::string(word) + 's')) return millimetres;
    }
    return std::nullopt;
}

}  // namespace tomodesk
