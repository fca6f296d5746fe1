// The measures in words, and as a line of a table.
#include "engine/run/volume/analysis_report.hpp"
#include "engine/volume/export/tables.hpp"

namespace tomodesk {
namespace {

std::string withUnit(double value, std::string_view unit) {
    return fmt::format("{:.5g}{}{}", value, unit.empty() ? "" : " ", unit);
}

/// Of features that are sorted by size.
double medianDiameter(const std::vector<Feature>& features) {
    if (features.empty()) return NAN;
    return (features[(features.size() - 1) / 2].diameter + features[features.size() / 2].diameter) / 2;
}

double largestDiameter(const std::vector<Feature>& features) {
    return features.empty() ? NAN : features.front().diameter;
}

std::string describeFeatures(const std::vector<Feature>& features) {
    if (features.size() < 2) return std::to_string(features.size());
    return fmt::format("{}, with a median diameter of {:.4g} mm and a largest of {:.4g} mm", features.size(),
                       medianDiameter(features), largestDiameter(features));
}

std::vector<ResultTable::Cell> summaryCells(const Measures& measures) {
    const Porosity& found = measures.porosity;
    const std::optional<Thickness>& walls = measures.thickness;
    return {measures.threshold,
            measures.unit,
            found.materialVolume,
            found.poreVolume,
            found.porosity(),
            found.surfaceArea,
            static_cast<double>(found.pores.size()),
            medianDiameter(found.pores),
            largestDiameter(found.pores),
            static_cast<double>(found.particles.size()),
            walls ? walls->median : NAN,
            walls ? walls->mean : NAN};
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describeMeasures(const Measures& measures) {
    const Porosity& found = measures.porosity;
    std::string threshold = withUnit(measures.threshold, measures.unit);
    if (const auto& levels = measures.levels)
        threshold += fmt::format(", half way between {:.4g} and {:.4g}", levels->air, levels->material);
    std::vector<std::pair<std::string, std::string>> lines{{"Threshold", threshold}};
    if (measures.smoothing > 0)
        lines.emplace_back("Smoothing", fmt::format("a Gaussian of {:.2f} voxels, against noise", measures.smoothing));
    lines.emplace_back("Material volume", withUnit(found.materialVolume, "mm³"));
    lines.emplace_back("Surface area", withUnit(found.surfaceArea, "mm²"));
    if (found.cutArea > 0) lines.emplace_back("Area of cut faces", withUnit(found.cutArea, "mm²"));
    lines.emplace_back("Closed porosity", fmt::format("{:.4g}%", 100 * found.porosity()));
    lines.emplace_back("Pore volume", withUnit(found.poreVolume, "mm³"));
    lines.emplace_back("Pores", describeFeatures(found.pores));
    lines.emplace_back("Particles", describeFeatures(found.particles));
    if (measures.specks > 0) lines.emplace_back("Too small to count", std::to_string(measures.specks));
    if (const auto& walls = measures.thickness)
        lines.emplace_back("Thickness",
                           fmt::format("median {:.4g} mm, mean {:.4g} ± {:.2g} mm, from {:.4g} to {:.4g} mm",
                                       walls->median, walls->mean, walls->deviation, walls->least, walls->most));
    return lines;
}

void writeSummary(const std::filesystem::path& file, const std::vector<SummaryRow>& rows, bool overwrite) {
    ResultTable table{{"name", "threshold", "unit", "material_volume_mm3", "pore_volume_mm3", "porosity",
                       "surface_area_mm2", "pores", "median_pore_diameter_mm", "largest_pore_diameter_mm", "particles",
                       "median_thickness_mm", "mean_thickness_mm", "error"},
                      std::ssize(rows)};
    table.row = [&](Index index) {
        const SummaryRow& row = rows[index];
        std::vector<ResultTable::Cell> cells;
        if (row.measures) cells = summaryCells(*row.measures);
        cells.insert(cells.begin(), row.name);
        cells.resize(table.titles.size(), double{NAN});
        if (!row.error.empty())
            cells.back() = worded(row.error, [](std::string_view name) { return fmt::format("option {}", name); });
        return cells;
    };
    writeCsv(file, table, overwrite);
}

}  // namespace tomodesk
