#include "engine/volume/export/tables.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "engine/io/atomic_file.hpp"
#include "engine/io/plain_text.hpp"

namespace tomodesk {
namespace {

using Cells = std::vector<ResultTable::Cell>;

/// In quotes, which tell readers that a name such as 007 is no number.
void appendText(std::string& line, std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    const bool isFormula = first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
    line += isFormula ? "\"'" : "\"";
    for (const char letter : validUtf8(text)) line.append(letter == '"' ? 2 : 1, letter);
    line += '"';
}

void appendNumber(std::string& line, double number) {
    constexpr double exactWholes = 1e15;
    if (std::abs(number) < exactWholes && number == std::floor(number))
        line += std::to_string(static_cast<Index>(number));
    else if (!std::isnan(number))
        fmt::format_to(std::back_inserter(line), FMT_COMPILE("{:.9g}"), number);
}

}  // namespace

ResultTable featureTable(const std::vector<Feature>& features) {
    return {{"number", "volume_mm3", "x_mm", "y_mm", "z_mm", "diameter_mm", "area_mm2", "sphericity", "cut"},
            std::ssize(features),
            [&features](Index row) {
                const Feature& each = features[row];
                return Cells{row + 1.0,     each.volume, each.center.x,   each.center.y,       each.center.z,
                             each.diameter, each.area,   each.sphericity, each.cut ? 1.0 : 0.0};
            }};
}

ResultTable sizeTable(const std::vector<SizeClass>& classes) {
    return {{"diameter_from_mm", "diameter_to_mm", "count", "volume_mm3"}, std::ssize(classes), [&classes](Index row) {
                const SizeClass& each = classes[row];
                return Cells{each.low, each.high, static_cast<double>(each.count), each.volume};
            }};
}

ResultTable profileTable(const std::vector<SlicePorosity>& slices) {
    return {
        {"position_mm", "material_area_mm2", "pore_area_mm2", "porosity"}, std::ssize(slices), [&slices](Index row) {
            const SlicePorosity& each = slices[row];
            return Cells{each.position, each.materialArea, each.poreArea, each.porosity()};
        }};
}

void writeCsv(const std::filesystem::path& file, const ResultTable& table, bool overwrite) {
    constexpr std::size_t writeBytes = 1 << 18;
    AtomicFile csv(file, overwrite);
    std::string lines = fmt::format("{}\n", fmt::join(table.titles, ","));
    for (Index row = 0; row < table.rowCount; ++row) {
        for (const char* separator = ""; const ResultTable::Cell& cell : table.row(row)) {
            lines += std::exchange(separator, ",");
            if (const auto* text = std::get_if<std::string>(&cell))
                appendText(lines, *text);
            else
                appendNumber(lines, std::get<double>(cell));
        }
        lines += '\n';
        if (lines.size() >= writeBytes) csv.append(std::exchange(lines, {}));
    }
    csv.append(lines);
    csv.commit();
}

}  // namespace tomodesk
