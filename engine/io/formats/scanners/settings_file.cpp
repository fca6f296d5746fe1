#include "engine/io/formats/scanners/settings_file.hpp"

#include <algorithm>

#include "engine/io/tables/table_text.hpp"
#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr Index mostSettingsBytes = Index{4} << 20, mostCount = Index{1} << 20;

std::string_view trimmed(std::string_view text, std::string_view padding = " \t\x1A") {
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::string folded(std::string_view name) {
    std::string plain = lowerCase(name);
    for (const std::string_view micro : {"\u00B5", "\u03BC"})
        if (const auto at = plain.find(micro); at != std::string::npos) plain.replace(at, micro.size(), "u");
    std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '\t'; });
    return plain;
}

/// Calls visit(line, number) for the lines that aren't blank.
template <class Visit>
void forEachLine(std::string_view text, Visit visit) {
    for (Index number = 1; !text.empty(); ++number) {
        const std::string_view line = trimmed(takeLine(text));
        if (!line.empty()) visit(line, number);
    }
}

/// With a decimal point or comma. Nothing for a size that no scanner means, so that products and ratios stay finite.
std::optional<double> scannersNumber(std::string_view word) {
    std::string plain(word);
    std::ranges::replace(plain, ',', '.');
    const auto value = parseNumber(plain);
    return value && std::abs(*value) < 1e12 ? value : std::nullopt;
}

}  // namespace

SettingsFile::SettingsFile(const std::filesystem::path& path) : path_(path) {
    auto* section = &sections_[""];
    forEachLine(readTextInAnyCodePage(path, mostSettingsBytes), [&](std::string_view line, Index number) {
        if (line.starts_with('[')) {
            section = &sections_[folded(line.substr(1, line.find(']') - 1))];
        } else if (const auto equals = line.find('='); equals != std::string_view::npos) {
            const std::string_view value = trimmed(line.substr(equals + 1), " \t\"");
            (*section)[folded(line.substr(0, equals))].push_back({std::string(value), number});
            hasDecimalPoints_ |= value.find('.') != std::string_view::npos && parseNumber(value);
        }
    });
}

const SettingsFile::Entry* SettingsFile::find(Key key) const {
    const auto section = sections_.find(folded(key.section));
    if (section == sections_.end()) return nullptr;
    const auto found = section->second.find(folded(key.name));
    if (found == section->second.end()) return nullptr;
    const Entry& first = found->second.front();
    for (const Entry& other : found->second)
        if (other.value != first.value)
            throw InputError("{} gives {} twice: {} in line {}, and {} in line {}", path_.native(), key.name,
                             excerpt(first.value), first.line, excerpt(other.value), other.line);
    return &first;
}

InputError SettingsFile::refusal(Key key, std::string_view reason) const {
    const Entry* entry = find(key);
    require(entry != nullptr, "a refused key is in the file");
    return InputError("{}, line {}: {} is {}; {}", path_.native(), entry->line, key.name, excerpt(entry->value),
                      reason);
}

std::string SettingsFile::text(Key key) const {
    const Entry* entry = find(key);
    return entry != nullptr ? entry->value : "";
}

std::optional<double> SettingsFile::optionalNumber(Key key) const {
    const std::string word = text(key);
    if (word.empty()) return std::nullopt;
    const auto value = scannersNumber(word);
    if (!value) throw refusal(key, "expected a number below 1e12, with no unit or thousands separator");
    if (hasDecimalPoints_ && std::abs(*value) >= 1 && word.size() > 4 && word[word.size() - 4] == ',')
        throw refusal(key, "other numbers have decimal points, so this comma may separate thousands");
    return value;
}

double SettingsFile::number(Key key) const {
    if (const auto value = optionalNumber(key)) return *value;
    throw InputError("{} gives no {} under [{}]; it is cut off, or is not a scanner's settings file", path_.native(),
                     key.name, key.section);
}

double SettingsFile::positive(Key key) const {
    const double value = number(key);
    if (value < 1e-12) throw refusal(key, "it must be above 0");
    return value;
}

Index SettingsFile::count(Key key) const {
    const double value = number(key);
    if (value < 1 || value > mostCount || value != std::floor(value))
        throw refusal(key, fmt::format("expected a whole number from 1 to {}", mostCount));
    return static_cast<Index>(value);
}

std::vector<double> readAngleTable(const std::filesystem::path& path, std::string_view title) {
    std::vector<double> angles;
    std::vector<std::string_view> words;
    std::string_view separators;
    double previous = 0;
    forEachLine(readTextInAnyCodePage(path, maxTextFileBytes), [&](std::string_view line, Index number) {
        if (separators.empty()) {
            // Commas separate the numbers only if they separate the titles.
            const std::string_view tried = line.find(',') == std::string_view::npos ? " \t;\"" : " \t;\",";
            splitWords(line, tried, words);
            if (words.size() > 1 && lowerCase(words[1]).starts_with(title)) separators = tried;
            return;
        }
        splitWords(line, separators, words);
        if (words.empty()) return;
        const auto frame = scannersNumber(words[0]), angle = scannersNumber(words.size() > 1 ? words[1] : "");
        if (!frame || !angle || (!angles.empty() && *frame != previous + 1))
            throw InputError("{}, line {}: expected the next frame's number and its angle, not {}", path.native(),
                             number, excerpt(line));
        previous = *frame;
        angles.push_back(*angle);
    });
    if (angles.empty())
        throw InputError("{} lists no angles: they should be its second column, under the title {}", path.native(),
                         title);
    return angles;
}

}  // namespace tomodesk
