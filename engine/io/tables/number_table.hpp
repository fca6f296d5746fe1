// Numbers in text files, as people save them (docs/reference/tables.md). Every value is finite, and no result is
// empty. The caller checks the count against the scan.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/geometry/geometry.hpp"
#include "engine/io/tables/list_titles.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

/// The column that holds what is `wanted`, or the numbers of a file with one line. `lines` count from 0.
NumberList readNumberList(const std::filesystem::path& path, Listed wanted, std::optional<Range> lines = {});

/// Angles, in degrees.
std::vector<double> readNumberList(const std::filesystem::path& path);

/// Twelve numbers a line, after any title lines and index column.
std::vector<View> readVectors(const std::filesystem::path& path);

}  // namespace tomodesk
