#include "engine/io/number_table.hpp"

#include <algorithm>

#include "engine/core/errors.hpp"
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
    /// The last line above the numbers.
    std::string title;
    /// Why reading ended early, and at which line.
    std::string fault;
    Index faultLine = 0;

    Index rows() const { return std::ssize(values) / columns; }
    double at(Index row, Index column) const { return values[row * columns + column]; }

    bool startsWithIndex() const {
        for (Index row = 0; row < rows(); ++row)
            if (at(row, 0) != std::floor(at(0, 0)) + row) return false;
        return true;
    }
    void dropFirstColumn() {
        for (Index i = 0, count = rows() * (columns - 1); i < count; ++i)
            values[i] = at(i / (columns - 1), i % (columns - 1) + 1);
        values.resize(rows() * (columns - 1));
        --columns;
    }
};

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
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
        table.title = line;
        return "";
    }
    if (table.columns == 0) table.columns = std::ssize(words), table.firstLine = number;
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
        if (words.empty() || words[0].starts_with('%')) continue;
        table.fault = addLine(table, line, number, words);
        table.faultLine = number;
    }
    if (table.fault.empty() && table.columns == 0) table.fault = "the file ends, and no line held only numbers";
    return table;
}

/// Lines such as "3,6" are decimals, or an index and a whole number.
Table chooseAmongPairs(Table decimals, Table pairs, const std::filesystem::path& path) {
    if (pairs.title.find(',') != std::string::npos && pairs.startsWithIndex()) return pairs;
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
        if (!decimals.fault.empty() && (separated.fault.empty() || separated.faultLine > decimals.faultLine))
            decimals = std::move(separated);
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
    if (table.columns == columns + 1 && table.startsWithIndex()) table.dropFirstColumn();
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
    std::vector<View> views;
    for (Index row = 0; row < table.rows(); ++row) {
        const auto vector = [&](Index first) {
            return Vec3{table.at(row, first), table.at(row, first + 1), table.at(row, first + 2)};
        };
        views.push_back({vector(0), vector(3), vector(6), vector(9)});
    }
    return views;
}

}  // namespace tomodesk
