#include "engine/io/tables/number_table.hpp"

#include <algorithm>

#include "engine/io/tables/table_column.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

struct Table {
    std::vector<double> values;
    Index columns = 0, firstLine = 0;
    /// The last line above the numbers that is no comment.
    std::string title;
    /// The last few lines above them, comments too, the nearest first.
    std::vector<std::string> above;
    /// Why reading ended early, and at which line.
    std::string fault;
    Index faultLine = 0;

    Index rows() const { return std::ssize(values) / columns; }
    double at(Index row, Index column) const { return values[row * columns + column]; }

    bool countsLines(Index column) const {
        for (Index row = 0; row < rows(); ++row)
            if (at(row, column) != std::floor(at(0, column)) + row) return false;
        return true;
    }
    bool startsWithIndex() const { return countsLines(0); }
    void keep(Index first, Index count) {
        const Index kept = rows() * count;
        for (Index i = 0; i < kept; ++i) values[i] = at(i / count, first + i % count);
        values.resize(kept);
        columns = count;
    }
    void noteAbove(std::string_view line) {
        constexpr std::size_t mostLines = 4, longest = 1000;
        if (columns > 0 || line.empty()) return;
        above.emplace(above.begin(), line.substr(0, longest));
        above.resize(std::min(above.size(), mostLines));
    }
};

/// Whether one slip of a key, as in "l.0" or "1..5", keeps the word from being a number.
bool isMistypedNumber(std::string_view word) {
    constexpr std::size_t longest = 30;
    if (word.size() == 1) return std::string_view("OolI").find(word) != std::string_view::npos;
    for (std::size_t at = 0; at < word.size() && word.size() <= longest; ++at)
        if (std::isfinite(parseNumber(std::string(word).erase(at, 1)).value_or(NAN))) return true;
    return false;
}

/// Adds a line's numbers. Returns what is wrong with it, if anything.
std::string addLine(Table& table, std::string_view line, Index number, const std::vector<std::string_view>& words) {
    if (std::ssize(table.values) + std::ssize(words) > mostTableNumbers)
        return fmt::format("the file passes the limit of {} numbers", mostTableNumbers);
    const auto other =
        std::ranges::find_if_not(words, [](std::string_view word) { return parseNumber(word).has_value(); });
    if (other != words.end()) {
        // Above the numbers, a line with any other word is a title, unless the word is "1,2,3" read as "1.2.3".
        const bool commaList = other->find_first_not_of("0123456789.-+eE") == std::string_view::npos &&
                               line.find(*other) == std::string_view::npos;
        if (table.columns > 0 || commaList)
            return fmt::format("{} is not a number, or a line of numbers", excerpt(line));
        if (words.size() == 1 && isMistypedNumber(words[0]))
            return fmt::format("{} is not a number; if it is a title, put a # before it", excerpt(line));
        table.title = line;
        return "";
    }
    if (table.columns == 0) {
        table.columns = std::ssize(words);
        table.firstLine = number;
    }
    if (std::ssize(words) != table.columns)
        return fmt::format("{} has {} numbers, but line {} has {}", excerpt(line), words.size(), table.firstLine,
                           table.columns);
    for (const std::string_view word : words) {
        table.values.push_back(*parseNumber(word));
        if (!std::isfinite(table.values.back())) return fmt::format("{} is not a finite number", excerpt(word));
    }
    return "";
}

/// pandas titles unnamed columns by their places, after an empty cell for the index: ",0,1,2".
bool isTitleOfPlaces(std::string_view line) {
    std::string places;
    for (Index column = 0; places.size() < line.size(); ++column) places += fmt::format(",{}", column);
    return !line.empty() && line == places;
}

Table parseTable(std::string_view text, Comma comma) {
    Table table;
    std::string plain;
    std::vector<std::string_view> words;
    for (Index number = 1; !text.empty() && table.fault.empty(); ++number) {
        const std::string_view line = takeLine(text);
        if (number == 1 && comma == Comma::separates && isTitleOfPlaces(line)) {
            table.title = "index,values";
            continue;
        }
        normalise(line, comma, plain);
        splitWords(plain, " ", words);
        if (!words.empty() && !words[0].starts_with('%')) {
            table.fault = addLine(table, line, number, words);
            table.faultLine = number;
        }
        table.noteAbove(line);
    }
    if (table.fault.empty() && table.columns == 0)
        table.fault = "the file ends, and no line held only numbers" +
                      (table.title.empty() ? "" : "; this one is " + excerpt(table.title));
    return table;
}

/// Lines such as "3,6" are decimals, or an index and a whole number.
Table chooseAmongPairs(Table decimals, Table pairs, const std::filesystem::path& path) {
    if (pairs.title.find(',') != std::string::npos && (pairs.countsLines(0) || pairs.countsLines(1))) return pairs;
    bool allEqual = true;
    for (Index row = 1; row < pairs.rows(); ++row) allEqual &= pairs.at(row, 1) == pairs.at(0, 1);
    if (allEqual || !pairs.startsWithIndex()) return decimals;
    throw InputError(
        "{}, line {} on: the commas may be decimal marks, or may follow an index; write decimal points, or add a title "
        "line such as \"index,angle\"",
        path.native(), pairs.firstLine);
}

/// Commas mean the same throughout a file: decimal marks, if it can be read so.
Table readTable(std::string_view text, const std::filesystem::path& path) {
    Table decimals = parseTable(text, Comma::decimalMark);
    if (text.find(',') != std::string::npos) {
        Table separated = parseTable(text, Comma::separates);
        if (decimals.fault.empty() && separated.fault.empty() && decimals.columns == 1 && separated.columns == 2)
            return chooseAmongPairs(std::move(decimals), std::move(separated), path);
        // If both fail, the reading that got further is the one that was meant.
        const bool further =
            separated.faultLine > decimals.faultLine ||
            (separated.faultLine == decimals.faultLine && decimals.fault.find("is not a number") != std::string::npos);
        if (!decimals.fault.empty() && (separated.fault.empty() || further)) decimals = std::move(separated);
    }
    if (!decimals.fault.empty())
        throw InputError("{}, line {}: {}", path.native(), std::max(decimals.faultLine, Index{1}), decimals.fault);
    return decimals;
}

/// A first row with a faulty cell must not pass for a title.
void checkTitle(const Table& table, const std::filesystem::path& path) {
    if (table.columns == 1) return;
    for (const Comma comma : {Comma::decimalMark, Comma::separates}) {
        std::string plain;
        std::vector<std::string_view> words;
        normalise(table.title, comma, plain);
        splitWords(plain, " ", words);
        const Index numbers =
            std::ranges::count_if(words, [](std::string_view word) { return parseNumber(word).has_value(); });
        const bool indexed = numbers > 0 && parseNumber(words[0]) == table.at(0, 0) - 1 && table.startsWithIndex();
        if (indexed || (table.columns > 2 && 2 * numbers > table.columns))
            throw InputError("{}, above line {}: {} looks like a row, but holds more than numbers", path.native(),
                             table.firstLine, excerpt(table.title));
    }
}

/// Leaves `columns` of numbers, after any index column.
void keepColumns(Table& table, Index columns, const std::filesystem::path& path) {
    checkTitle(table, path);
    if (table.columns == columns + 1 && table.startsWithIndex()) table.keep(1, columns);
    if (table.columns != columns)
        throw InputError(
            "{}, line {} on: there are {} numbers a line, not {}; a column that has no title of its own must be a "
            "first one that counts the lines",
            path.native(), table.firstLine, table.columns, columns);
}

/// `text` with the rows outside `lines` left empty, so that titles stay and lines keep their numbers.
std::string rowsWithin(std::string_view text, Range lines, const std::filesystem::path& path) {
    std::string kept, plain;
    std::vector<std::string_view> words;
    for (Index index = 0; index < lines.end; ++index) {
        if (text.empty()) throw InputError("{} ends at line {}, before line {}", path.native(), index, lines.end);
        const std::string_view line = takeLine(text);
        normalise(line, Comma::decimalMark, plain);
        splitWords(plain, " ", words);
        const bool isRow = std::ranges::any_of(words, [](auto word) { return numberInCell(word).has_value(); });
        if (index >= lines.begin || !isRow) kept += line;
        kept += '\n';
    }
    return kept;
}

}  // namespace

NumberList readNumberList(const std::filesystem::path& path, Listed wanted, std::optional<Range> lines) {
    std::string text = readTableText(path);
    if (lines) text = rowsWithin(text, *lines, path);
    if (auto column = readColumn(text, wanted, path.native())) return std::move(*column);
    Table table = readTable(text, path);
    if (table.rows() > 1) keepColumns(table, 1, path);
    return {std::move(table.values), unitStatedAbove(table.above, wanted, path.native())};
}

std::vector<double> readNumberList(const std::filesystem::path& path) {
    NumberList angles = readNumberList(path, Listed::angles);
    const auto degrees = angles.unit.empty() ? 1.0 : degreesPer(angles.unit);
    if (!degrees) throw InputError("{}: {} is no known unit of angles", path.native(), excerpt(angles.unit));
    for (double& angle : angles.values) angle *= *degrees;
    return std::move(angles.values);
}

std::vector<View> readVectors(const std::filesystem::path& path) {
    Table table = readTable(withoutTextColumns(readTableText(path)), path);
    keepColumns(table, 12, path);
    const auto columns = vectorColumns(table.above, path.native());
    std::vector<View> views;
    for (Index row = 0; row < table.rows(); ++row) {
        const auto vector = [&](Index first) {
            return Vec3{table.at(row, columns[first]), table.at(row, columns[first + 1]),
                        table.at(row, columns[first + 2])};
        };
        views.push_back({vector(0), vector(3), vector(6), vector(9)});
    }
    return views;
}

}  // namespace tomodesk
