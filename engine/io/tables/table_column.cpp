#include "engine/io/tables/table_column.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Cells = std::vector<std::string_view>;

/// Titles and the first row are looked for in this many lines.
constexpr Index mostHeadLines = 1000;

bool holdsNumber(std::string_view cell) {
    return numberInCell(cell).has_value();
}

/// The line without its comment; empty if it holds nothing else.
std::string_view contentOf(std::string_view line) {
    const std::string_view content = withoutComment(line);
    const std::size_t first = content.find_first_not_of(" \t,;|\"\x1A");
    if (first == std::string_view::npos || content[first] == '%') return {};
    // A sign within a word, as in "scan#3.tif", starts no comment.
    const bool withinWord =
        content.size() + 1 < line.size() && std::isalpha(static_cast<unsigned char>(content.back()));
    return withinWord ? line : content;
}

/// A table, as its last row shows it.
struct Layout {
    char separator = ' ';
    std::string_view lastRow;
    Cells last;
    /// One for each column, or none.
    Cells titles;
    /// The other lines above the rows, the nearest first.
    std::vector<std::string> notes;
    std::string_view rows;
    Index firstLine = 0;

    Cells cellsOf(std::string_view line) const {
        Cells cells;
        splitCells(line, separator, cells);
        return cells;
    }
    /// Such as "0,5", which may as well be one number.
    bool isBarePair() const {
        const auto whole = [](std::string_view cell) { return cell.find_first_not_of("-0123456789") == cell.npos; };
        return separator == ',' && last.size() == 2 && std::ranges::all_of(last, whole) &&
               last[0].end() + 1 == last[1].begin();
    }
    bool holdsText() const {
        return std::ranges::any_of(last, [](std::string_view cell) {
            const auto number = numberInCell(cell);
            // "1: 2.5" is two numbers, and "10:00:07" a time.
            return number ? !number->unit.empty()
                          : std::ranges::count(cell, ':') > 1 ||
                                cell.find_first_not_of("0123456789+-.,:[]' \t") != cell.npos ||
                                std::ranges::count(cell, '-') > 1 || std::ranges::count(cell, '.') > 1;
        });
    }
};

/// In "a.tif 0,5" and "3 0,5 1,5" blanks separate, and the commas are decimal marks.
bool hasOnlyDecimalCommas(std::string_view row) {
    Cells words;
    splitCells(row, ' ', words);
    return words.size() > 1 && std::ranges::all_of(words, [](std::string_view word) {
               return word.find(',') == word.npos ||
                      (holdsNumber(word) && !word.starts_with(',') && !word.ends_with(','));
           });
}

char separatorOf(std::string_view row) {
    Cells cells;
    for (const char separator : {'\t', ';', '|', ','}) {
        splitCells(row, separator, cells);
        if (cells.size() > 1) return separator == ',' && hasOnlyDecimalCommas(row) ? ' ' : separator;
    }
    return ' ';
}

/// Without its titles and rows as yet.
Layout layoutOf(std::string_view text) {
    Layout layout;
    while (!text.empty())
        if (const std::string_view line = contentOf(takeLine(text)); !line.empty()) layout.lastRow = line;
    layout.separator = separatorOf(layout.lastRow);
    layout.last = layout.cellsOf(layout.lastRow);
    return layout;
}

/// Whether the row that starts `rows` is also the last.
bool isSingleRow(std::string_view rows, std::string_view lastRow) {
    return takeLine(rows).data() == lastRow.data();
}

/// A title for each column, if the line has them.
Cells titlesIn(std::string_view line, const Layout& layout) {
    // A comment may hold the titles, but in "#,angle" the sign is a title itself.
    const bool commented = line.size() > 1 && (line[0] == '#' || line[0] == '%');
    if (commented && (line[1] != layout.separator || line[1] == ' ')) line.remove_prefix(1);
    Cells titles = layout.cellsOf(line);
    if (titles.size() == 1 && layout.separator == '\t') splitCells(line, ' ', titles);
    while (titles.size() > layout.last.size() && titles.back().empty()) titles.pop_back();
    while (titles.size() < layout.last.size() && layout.last[titles.size()].empty()) titles.emplace_back();
    if (titles.size() != layout.last.size() || std::ranges::any_of(titles, holdsNumber)) return {};
    // "Angles, degrees" and "Angles, measured" may be one title, above decimal commas.
    if (layout.isBarePair() && line.find(", ") != line.npos && fitOf(titles[0], Listed::angles) != Fit::other &&
        fitOf(titles[1], Listed::gains) != Fit::other)
        return {};
    return titles;
}

bool isLikeLastRow(const Cells& cells, const Layout& layout) {
    return std::ranges::equal(cells, layout.last, {}, holdsNumber, holdsNumber);
}

int namedColumns(const Cells& titles, Listed wanted) {
    return static_cast<int>(
        std::ranges::count_if(titles, [&](std::string_view title) { return fitOf(title, wanted) != Fit::unknown; }));
}

/// Such as "deg,px", below titles of which `named` were known.
bool isRowOfUnits(const Cells& titles, int named, Listed wanted) {
    const auto oneWord = [](std::string_view title) { return titleWords(title).size() < 2; };
    return std::ranges::all_of(titles, oneWord) && namedColumns(titles, wanted) <= named;
}

/// Finds the titles and the first row. False if there are no rows, or a line of numbers stands above them.
bool findRows(std::string_view text, Listed wanted, Layout& layout) {
    int named = 0;
    for (Index number = 1; !text.empty() && number <= mostHeadLines; ++number) {
        const std::string_view rest = text, line = takeLine(text), content = contentOf(line);
        const Cells cells = layout.cellsOf(content);
        const bool numbers = !content.empty() && std::ranges::any_of(cells, holdsNumber);
        const bool titled = !layout.titles.empty() && cells.size() == layout.last.size();
        if (numbers && (titled || isLikeLastRow(cells, layout))) {
            if (layout.rows.empty()) {
                layout.rows = rest;
                layout.firstLine = number;
            }
            // Else it may be a setting above the titles, such as "Pixel size;0.1".
            if (named > 0) return true;
            continue;
        }
        if (numbers && std::ranges::all_of(cells, holdsNumber)) break;
        Cells titles = titlesIn(line, layout);
        const int nowNamed = namedColumns(titles, wanted);
        const bool better = layout.rows.empty()
                                ? layout.titles.empty() || (nowNamed >= named && !isRowOfUnits(titles, named, wanted))
                                : nowNamed > 1 && !content.empty();
        if (!titles.empty() && better) {
            layout.titles = std::move(titles);
            layout.rows = {};
            named = nowNamed;
        } else if (layout.rows.empty() && !line.empty()) {
            layout.notes.emplace(layout.notes.begin(), line.substr(0, 1000));
        }
    }
    return !layout.rows.empty();
}

/// Calls `take` with the cells and the number of each row, until it returns false.
bool forEachRow(const Layout& layout, const auto& take) {
    Cells cells;
    std::string_view text = layout.rows;
    for (Index number = layout.firstLine; !text.empty(); ++number) {
        const std::string_view line = contentOf(takeLine(text));
        splitCells(line, layout.separator, cells);
        if (!line.empty() && !take(cells, line, number)) return false;
    }
    return true;
}

bool countsLines(const Layout& layout, std::size_t column) {
    std::optional<double> next;
    return forEachRow(layout, [&](const Cells& cells, std::string_view, Index) {
        const auto number = column < cells.size() ? numberInCell(cells[column]) : std::nullopt;
        if (!number || number->value != next.value_or(std::floor(number->value))) return false;
        next = number->value + 1;
        return true;
    });
}

/// "Angle list" or "Angles, degrees" above an index and a number is one title, not two.
bool isOneTitle(const Layout& layout, Listed wanted) {
    if (layout.titles.size() != 2 || layout.titles[1].empty() || fitOf(layout.titles[0], wanted) <= Fit::unknown)
        return false;
    if (isKnownUnit(lowerCase(layout.titles[1]))) return true;
    const bool spaced = std::string_view(layout.titles[0].end(), layout.titles[1].begin()).ends_with(' ');
    return spaced && fitOf(layout.titles[1], wanted) == Fit::unknown && countsLines(layout, 0);
}

std::size_t chooseColumn(const Layout& layout, Listed wanted, std::string_view file) {
    std::vector<std::size_t> best;
    Fit bestFit = Fit::unknown;
    for (std::size_t column = 0; column < layout.last.size(); ++column) {
        const Fit fit = layout.titles.empty() ? Fit::unknown : fitOf(layout.titles[column], wanted);
        if (fit < bestFit || (fit < Fit::likely && !holdsNumber(layout.last[column]))) continue;
        if (fit == Fit::possible && column == 0 && wanted != Listed::angles && countsLines(layout, 0)) continue;
        if (fit > bestFit) best.clear();
        bestFit = fit;
        best.push_back(column);
    }
    if (best.size() == 2 && bestFit == Fit::unknown && countsLines(layout, best[0])) return best[1];
    if (best.size() == 1) return best[0];
    if (layout.titles.empty())
        throw InputError("{}, line {} on: there are {} numbers a line; add a line of titles that marks the {}", file,
                         layout.firstLine, best.size(), describe(wanted));
    throw InputError("{}: {} of the columns {} could hold the {}", file, best.empty() ? "none" : "more than one",
                     excerpt(fmt::to_string(fmt::join(layout.titles, ", "))), describe(wanted));
}

std::string statedUnit(const Layout& layout, std::size_t column, Listed wanted, std::string_view file) {
    if (layout.titles.empty()) return unitStatedAbove(layout.notes, wanted, file);
    if (std::string unit = unitIn(layout.titles[column]); !unit.empty()) return unit;
    for (const std::string& note : layout.notes) {
        const Cells units = titlesIn(note, layout);
        if (!units.empty() && titleWords(units[column]).size() == 1) return unitIn(units[column]);
        if (speaksOfUnits(titleWords(note)) || fitOf(note, wanted) > Fit::possible)
            if (std::string unit = unitIn(note); isKnownUnit(unit)) return unit;
    }
    return "";
}

}  // namespace

std::optional<NumberList> readColumn(std::string_view text, Listed wanted, std::string_view file) {
    Layout layout = layoutOf(text);
    const std::string_view lastRow = layout.lastRow;
    if (!findRows(text, wanted, layout) || isSingleRow(layout.rows, lastRow)) return std::nullopt;
    if (isOneTitle(layout, wanted)) {
        layout.notes.emplace_back(layout.titles.front().begin(), layout.titles.back().end());
        layout.titles.clear();
    }
    if (!layout.holdsText() && (layout.last.size() < 2 || namedColumns(layout.titles, wanted) == 0))
        return std::nullopt;

    const std::size_t column = chooseColumn(layout, wanted, file);
    NumberList list{.unit = statedUnit(layout, column, wanted, file)};
    std::string cellUnit;
    forEachRow(layout, [&](const Cells& cells, std::string_view line, Index number) {
        if (cells.size() != layout.last.size())
            throw InputError("{}, line {}: {} has {} cells, but the last line, {}, has {}", file, number, excerpt(line),
                             cells.size(), excerpt(lastRow), layout.last.size());
        const auto found = numberInCell(cells[column]);
        if (!found)
            throw InputError("{}, line {}: {} in column {} is not a number", file, number, excerpt(cells[column]),
                             column + 1);
        if (cellUnit.empty()) cellUnit = found->unit;
        if (!found->unit.empty() && found->unit != cellUnit)
            throw InputError("{}, line {}: {} is not in {}, as the lines above are", file, number,
                             excerpt(cells[column]), cellUnit);
        if (std::ssize(list.values) == mostTableNumbers)
            throw InputError("{}, line {}: the file passes the limit of {} numbers", file, number, mostTableNumbers);
        list.values.push_back(found->value);
        return true;
    });
    if (!cellUnit.empty()) list.unit = cellUnit;
    return list;
}

std::string withoutTextColumns(std::string text) {
    const Layout layout = layoutOf(text);
    // In a cell such as "[1 0 0]" or "1: 2.5" there is more than one number, but no text.
    const auto isText = [](std::string_view cell) {
        return !holdsNumber(cell) && (std::ranges::count(cell, ':') > 1 || !titleWords(cell).empty());
    };
    constexpr std::ptrdiff_t numbersOfView = 12;
    if (std::ranges::none_of(layout.last, isText) || std::ranges::count_if(layout.last, holdsNumber) < numbersOfView)
        return text;
    std::string kept;
    for (std::string_view rest = text; !rest.empty(); kept += '\n') {
        const std::string_view line = takeLine(rest);
        Cells cells = titlesIn(line, layout);
        const bool titles = !cells.empty();
        if (!titles) cells = layout.cellsOf(contentOf(line));
        if (cells.size() != layout.last.size()) {
            kept += line;
            continue;
        }
        if (titles) kept += "# ";
        for (std::size_t column = 0; column < cells.size(); ++column)
            if (!isText(layout.last[column])) kept.append(cells[column]) += ';';
    }
    return kept;
}

}  // namespace tomodesk
