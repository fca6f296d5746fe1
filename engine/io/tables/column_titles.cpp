#include "engine/io/tables/table_column.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "engine/io/tables/list_titles.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Titles = std::vector<std::string>;

constexpr std::string_view separators = ",;|\t";

/// In lower case, with only their letters, and without units in brackets.
Titles titlesIn(std::string_view line) {
    std::string plain;
    bool bracketed = false;
    for (const char letter : lowerCase(line)) {
        if (letter == '(' || letter == '[') bracketed = true;
        if (!bracketed) plain += letter;
        if (letter == ')' || letter == ']') bracketed = false;
    }
    const auto cells = splitWords(plain, plain.find_first_of(separators) != std::string::npos ? separators : " ");
    Titles titles;
    for (const std::string_view cell : cells) {
        std::string title(cell);
        std::erase_if(title, [](char letter) { return letter < 'a' || letter > 'z'; });
        if (!title.empty()) titles.push_back(title);
    }
    return titles;
}

/// Which of the four vectors a title names, and which axis, as far as it tells.
struct Part {
    std::optional<Index> vector, axis;
};

std::optional<Index> vectorNamed(std::string_view name) {
    static const std::map<std::string_view, Index> names{{"s", 0},      {"src", 0},    {"source", 0},   {"ray", 0},
                                                         {"d", 1},      {"det", 1},    {"detector", 1}, {"middle", 1},
                                                         {"center", 1}, {"centre", 1}, {"u", 2},        {"v", 3}};
    const auto found = names.find(name);
    return found == names.end() ? std::nullopt : std::optional(found->second);
}

Part partNamed(std::string_view title) {
    if (title.size() > 2 && title.ends_with("mm")) title.remove_suffix(2);
    if (const auto vector = vectorNamed(title)) return {vector};
    const auto axisOf = [](char letter) { return letter >= 'x' ? std::optional<Index>(letter - 'x') : std::nullopt; };
    const Part leading{vectorNamed(title.substr(1)), axisOf(title.front())},
        trailing{vectorNamed(title.substr(0, title.size() - 1)), axisOf(title.back())};
    if (leading.axis && (leading.vector || !trailing.axis)) return leading;
    return trailing.axis ? trailing : Part{};
}

/// Twelve parts, from a title for each column or each vector, after any for the index; or none.
std::vector<Part> partsIn(std::string_view line) {
    const Titles titles = titlesIn(line);
    const Index count = std::ssize(titles), each = count == 4 ? 3 : 1;
    if (count != 4 && count != 12 && count != 13) return {};
    std::vector<Part> parts;
    for (Index column = 0; column < 12; ++column) {
        parts.push_back(partNamed(titles[count % 2 + column / each]));
        if (each > 1) parts.back().axis = column % 3;
    }
    // A sentence may happen to have as many words.
    const auto telling =
        std::ranges::count_if(parts, [&](Part part) { return part.vector || (each == 1 && part.axis); });
    return telling >= 9 ? parts : std::vector<Part>();
}

void checkMillimetres(std::string_view line, bool titlesColumns, std::string_view file) {
    const std::vector<std::string> words = titleWords(line);
    if (!titlesColumns && !speaksOfUnits(words) && !std::ranges::all_of(words, isKnownUnit)) return;
    std::vector<std::string> units = bracketedUnits(line);
    std::ranges::copy_if(words, std::back_inserter(units), isKnownUnit);
    for (const std::string& unit : units)
        if (millimetresPer(unit) != 1.0)
            throw InputError("{}: {} states the unit {}, but vectors must be in mm", file, excerpt(line),
                             excerpt(unit));
}

}  // namespace

std::array<Index, 12> vectorColumns(std::span<const std::string> lines, std::string_view file) {
    for (const std::string& line : lines) checkMillimetres(line, !partsIn(line).empty(), file);
    std::array<Index, 12> columns{};
    for (const std::string& line : lines) {
        const std::vector<Part> parts = partsIn(line);
        columns.fill(-1);
        bool usual = true;
        for (Index column = 0; column < std::ssize(parts); ++column) {
            const auto [vector, axis] = parts[column];
            if (vector && axis) columns[3 * *vector + *axis] = column;
            usual &= vector.value_or(column / 3) == column / 3 && axis.value_or(column % 3) == column % 3;
        }
        if (usual) continue;
        if (std::ranges::count(columns, -1) == 0) return columns;
        throw InputError(
            "{}: the titles {} show another order of columns; title them from srcX, srcY, srcZ, dX, dY, dZ, uX, uY, "
            "uZ, vX, vY and vZ",
            file, excerpt(line));
    }
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

}  // namespace tomodesk
