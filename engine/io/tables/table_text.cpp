#include "engine/io/tables/table_text.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

std::string_view bareCell(std::string_view cell) {
    constexpr std::string_view padding = " \t\"";
    cell.remove_prefix(std::min(cell.find_first_not_of(padding), cell.size()));
    return cell.substr(0, cell.find_last_not_of(padding) + 1);
}

/// The time of a stamp such as "2026-03-01 10:00:07 PM", and the unit in "0.5 rad", belong to the word before.
bool continuesCell(std::string_view before, std::string_view word) {
    const std::string lower = lowerCase(word);
    if (lower == "am" || lower == "pm") return before.find(':') != std::string_view::npos;
    if (word.size() > 3 && isDigit(word.back()) && word.find(':') != std::string_view::npos)
        return std::ranges::count_if(before, [](char sign) { return sign == '-' || sign == '/' || sign == '.'; }) == 2;
    return word.starts_with('(') || word.starts_with('[') || isKnownUnit(lower);
}

}  // namespace

std::string readTableText(const std::filesystem::path& path) {
    std::string text = readTextInAnyCodePage(path, maxTextFileBytes);
    if (text.find('\0') != std::string::npos)
        throw InputError("{} is not plain text, or is UTF-16 with no byte order mark; save it as CSV or UTF-8 text",
                         path.native());
    return text;
}

std::string_view takeLine(std::string_view& text) {
    const auto end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
    const std::string_view line(text.begin(), end);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    return line;
}

std::string_view withoutComment(std::string_view line) {
    constexpr std::string_view spreadsheetErrors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    const std::string_view comment = line.substr(std::min(line.find('#'), line.size()));
    if (std::ranges::none_of(spreadsheetErrors, [&](std::string_view error) { return comment.starts_with(error); }))
        line.remove_suffix(comment.size());
    return line;
}

void normalise(std::string_view line, Comma comma, std::string& plain) {
    constexpr std::pair<std::string_view, char> lookalikes[] = {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '},
                                                                {"\u202F", ' '}, {"\u200B", ' '}, {"\uFEFF", ' '},
                                                                {"\u201C", ' '}, {"\u201D", ' '}, {"\u00B0", ' '}};
    constexpr std::string_view separators = ",;:|\t\"'[]\x1A";
    line = withoutComment(line);
    plain.clear();
    for (std::size_t at = 0; at < line.size(); ++at) {
        char letter = line[at];
        if (letter == ',' && comma == Comma::decimalMark && at > 0 && at + 1 < line.size() && isDigit(line[at - 1]) &&
            isDigit(line[at + 1])) {
            letter = '.';
        } else if (static_cast<unsigned char>(letter) > 127) {
            const auto found = std::ranges::find_if(
                lookalikes, [&](const auto& each) { return line.substr(at).starts_with(each.first); });
            if (found != std::end(lookalikes)) {
                letter = found->second;
                at += found->first.size() - 1;
            }
        } else if (!isDigit(letter) && separators.find(letter) != std::string_view::npos) {
            letter = ' ';
        }
        plain += letter;
    }
}

void splitCells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
    constexpr std::size_t mostCells = 1000;
    const bool blanks = separator == ' ';
    cells.clear();
    bool quoted = false;
    std::size_t begin = 0;
    for (std::size_t at = 0; at <= line.size() && cells.size() < mostCells; ++at) {
        if (at < line.size()) {
            quoted ^= line[at] == '"';
            if (quoted || (line[at] != separator && (!blanks || line[at] != '\t'))) continue;
        }
        const std::string_view cell = bareCell(line.substr(begin, at - begin));
        begin = at + 1;
        if (blanks && cell.empty()) continue;
        constexpr std::size_t longestJoined = 100;
        if (blanks && !cells.empty() && cells.back().size() < longestJoined && continuesCell(cells.back(), cell))
            cells.back() = {cells.back().begin(), cell.end()};
        else
            cells.push_back(cell);
    }
}

std::optional<CellNumber> numberInCell(std::string_view cell) {
    constexpr std::size_t longest = 100;
    if (cell.size() > longest) return std::nullopt;
    std::string plain;
    normalise(cell, Comma::decimalMark, plain);
    const std::size_t end = plain.find_last_of("0123456789.") + 1;
    const auto value = parseNumber(bareCell(std::string_view(plain).substr(0, end)));
    if (!value || !std::isfinite(*value)) return std::nullopt;
    std::string unit = cell.ends_with("°") ? "°" : lowerCase(bareCell(std::string_view(plain).substr(end)));
    if (!unit.empty() && !isKnownUnit(unit)) return std::nullopt;
    return CellNumber{*value, std::move(unit)};
}

std::optional<double> degreesPer(std::string_view unit) {
    constexpr double radian = 180 / std::numbers::pi;
    static const std::map<std::string_view, double> units{{"deg", 1},
                                                          {"degree", 1},
                                                          {"°", 1},
                                                          {"º", 1},
                                                          {"mdeg", 1e-3},
                                                          {"millidegree", 1e-3},
                                                          {"arcmin", 1.0 / 60},
                                                          {"arcminute", 1.0 / 60},
                                                          {"arcsec", 1.0 / 3600},
                                                          {"arcsecond", 1.0 / 3600},
                                                          {"rad", radian},
                                                          {"radian", radian},
                                                          {"mrad", radian / 1e3},
                                                          {"milliradian", radian / 1e3},
                                                          {"urad", radian / 1e6},
                                                          {"µrad", radian / 1e6},
                                                          {"μrad", radian / 1e6},
                                                          {"microradian", radian / 1e6},
                                                          {"gon", 0.9},
                                                          {"rev", 360},
                                                          {"revolution", 360}};
    if (unit.ends_with('s')) unit.remove_suffix(1);
    const auto found = units.find(unit);
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

bool namesPixels(std::string_view unit) {
    return unit == "px" || unit == "pix" || unit == "pixel" || unit == "pixels";
}

bool isKnownUnit(std::string_view unit) {
    constexpr std::string_view otherWords[] = {"a", "in", "ang", "pm", "foot"};
    if (unit.empty() || isDigit(unit.back()) || std::ranges::count(otherWords, unit) > 0) return false;
    return degreesPer(unit) || namesPixels(unit) || millimetresPer(unit);
}

}  // namespace tomodesk
