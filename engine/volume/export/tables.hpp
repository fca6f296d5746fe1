// Results as tables, and tables as CSV files.
#pragma once

#include <variant>

#include "engine/volume/segment/porosity.hpp"

namespace tomodesk {

struct ResultTable {
    /// A NaN is an empty cell.
    using Cell = std::variant<double, std::string>;

    std::vector<std::string> titles;
    Index rowCount = 0;
    std::function<std::vector<Cell>(Index row)> row;
};

/// These refer to their arguments.
ResultTable featureTable(const std::vector<Feature>& features);
ResultTable sizeTable(const std::vector<SizeClass>& classes);
ResultTable profileTable(const std::vector<SlicePorosity>& slices);

/// In UTF-8, whole or not at all. Text that a spreadsheet would run as a formula gets an apostrophe before it.
void writeCsv(const std::filesystem::path& file, const ResultTable& table, bool overwrite);

}  // namespace tomodesk
