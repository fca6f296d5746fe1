#include "engine/io/number_table.hpp"

#include <algorithm>

#include "engine/core/errors.hpp"
#include "engine/io/column_titles.hpp"
#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr Index mostNumbers = Index{1} << 24;

/// What a comma between two digits is. Any other comma separates.
enum class Comma { separates, decimalMark };

struct Table {
    std::vector<double> values;
    Index columns = 0, firstLine = 0;
    /// The last line above the numbers that is no comment.
    std::string title;
    /// The last few lines above them, comments too, the nearest first.
    std::vector<std::string> above;
    std::string firstRow;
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

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// Whether one slip of a key, as in "l.0" or "1..5", keeps the word from being a number.
bool isMistypedNumber(std::string_view word) {
    constexpr std::size_t longest = 30;
    if (word.size() == 1) return std::string_view("OolI").find(word) != std::string_view::npos;
    for (std::size_t at = 0; at < word.size() && word.size() <= longest; ++at)
        if (std::isfinite(parseNumber(std::string(word).erase(at, 1)).value_or(NAN))) return true;
    return false;
}

/// The line without its comment, in ASCII where it matters, and with spaces for all separators.
void normalise(std::string_view line, Comma comma, std::string& plain) {
    constexpr std::pair<std::string_view, char> lookalikes[] = {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '},
                                                                {"\u202F", ' '}, {"\u200B", ' '}, {"\uFEFF", ' '},
                                                                {"\u201C", ' '}, {"\u201D", ' '}, {"\u00B0", ' '}};
    constexpr std::string_view separators = ",;:|\t\"'[]\x1A";
    const std::string_view comment = line.substr(std::min(line.find('#'), line.size()));
    constexpr std::string_view spreadsheetErrors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    if (std::ranges::none_of(spreadsheetErrors, [&](std::string_view error) { return comment.starts_with(error); }))
        line.remove_suffix(comment.size());
    plain.clear();
    for (std::size_t at = 0; at < line.size(); ++at) {
        char letter = line[at];
        if (letter == ',' && comma == Comma::decimalMark && at > 0 && at + 1 < line.size() && isDigit(line[at - 1]) &&
            isDigit(line[at + 1])) {
            letter = '.';
        } else if (static_cast<unsigned char>(letter) > 127) {
            const auto found = std::ranges::find_if(
                lookalikes, [&](const auto& each) { return line.substr(at).starts_with(each.first); });
            if (found != std::end(lookalikes)) letter = found->second, at += found->first.size() - 1;
        } else if (!isDigit(letter) && separators.find(letter) != std::string_view::npos) {
            letter = ' ';
        }
        plain += letter;
    }
}

/// Adds a line's numbers. Returns what is wrong with it, if anything.
std::string addLine(Table& table, std::string_view line, Index number, const std::vector<std::string_view>& words) {
    if (std::ssize(table.values) + std::ssize(words) > mostNumbers)
        return fmt::format("the file passes the limit of {} numbers", mostNumbers);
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
    if (table.columns == 0) table.columns = std::ssize(words), table.firstLine = number, table.firstRow = line;
    if (std::ssize(words) != table.columns)
        return fmt::format("{} has {} numbers, but line {} has {}", excerpt(line), words.size(), table.firstLine,
                           table.columns);
    for (const std::string_view word : words) {
        table.values.push_back(*parseNumber(word));
        if (!std::isfinite(table.values.back())) return fmt::format("{} is not a finite number", excerpt(word));
    }
    return "";
}

Table parseTable(std::string_view text, Comma comma) {
    Table table;
    std::string plain;
    std::vector<std::string_view> words;
    for (Index number = 1; !text.empty() && table.fault.empty(); ++number) {
        const auto end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
        const std::string_view line(text.begin(), end);
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
        normalise(line, comma, plain);
        splitWords(plain, " ", words);
        if (!words.empty() && !words[0].starts_with('%'))
            table.fault = addLine(table, line, number, words), table.faultLine = number;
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
Table readTable(const std::filesystem::path& path) {
    const std::string text = readTextFile(path);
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

/// Leaves the one column that is titled as the list, if there is one.
void keepTitledColumn(Table& table, const std::filesystem::path& path) {
    const auto titled = titledListColumn(table.above, table.firstRow, std::max<Index>(table.columns, 2));
    if (!titled) return;
    if (table.columns == 1 && *titled == 1 && table.startsWithIndex())
        throw InputError("{}, line {} on: only the first column is filled in", path.native(), table.firstLine);
    if (table.columns == 2 && *titled == 0 && table.countsLines(0) && !table.countsLines(1))
        throw InputError("{}, line {} on: the title names the first column, but that counts the lines; keep one column",
                         path.native(), table.firstLine);
    if (table.columns > 1) table.keep(*titled, 1);
}

/// Leaves `columns` of numbers, after any index column.
void keepColumns(Table& table, Index columns, const std::filesystem::path& path) {
    checkTitle(table, path);
    if (columns == 1) keepTitledColumn(table, path);
    if (table.columns == columns + 1 && table.startsWithIndex()) table.keep(1, columns);
    if (table.columns != columns)
        throw InputError(
            "{}, line {} on: there are {} numbers a line, not {}; the only other column allowed is a first one that "
            "counts the lines",
            path.native(), table.firstLine, table.columns, columns);
}

}  // namespace

std::vector<double> readNumberList(const std::filesystem::path& path) {
    Table table = readTable(path);
    if (table.rows() > 1) keepColumns(table, 1, path);
    return std::move(table.values);
}

std::vector<View> readVectors(const std::filesystem::path& path) {
    Table table = readTable(path);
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
