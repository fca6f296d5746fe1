// Numbers in text files, as people save them: docs/formats.md lists the forms. Every value is finite, and no result is
// empty. The caller checks the count against the scan.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/geometry/geometry.hpp"

namespace tomodesk {

/// One number a line, after any title lines and index column; or all on one line. For angles and filters.
std::vector<double> readNumberList(const std::filesystem::path& path);

/// Twelve numbers a line, after any title lines and index column.
std::vector<View> readVectors(const std::filesystem::path& path);

}  // namespace tomodesk
