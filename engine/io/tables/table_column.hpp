#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/io/tables/list_titles.hpp"
#include "kernels/base/portable.hpp"

namespace tomodesk {

/// The column that holds what is `wanted`, in a table whose columns have titles or whose rows hold more than numbers.
/// Absent if `text` is no such table. Throws InputError, naming `file`.
std::optional<NumberList> readColumn(std::string_view text, Listed wanted, std::string_view file);

/// A table of vectors with only the columns that hold numbers, and their titles.
std::string withoutTextColumns(std::string text);

/// Which column holds each of a view's twelve numbers: its own place, unless titles such as "srcX" say otherwise.
/// Throws InputError, naming `file`, if they show another order but not which, or a unit other than mm.
std::array<Index, 12> vectorColumns(std::span<const std::string> lines, std::string_view file);

}  // namespace tomodesk
