#pragma once

#include <optional>
#include <string_view>

#include "engine/io/tables/list_titles.hpp"

namespace tomodesk {

/// The column that holds what is `wanted`, in a table whose columns have titles or whose rows hold more than numbers.
/// Absent if `text` is no such table. Throws InputError, naming `file`.
std::optional<NumberList> readColumn(std::string_view text, Listed wanted, std::string_view file);

/// A table of vectors with only the columns that hold numbers, and their titles.
std::string withoutTextColumns(std::string text);

}  // namespace tomodesk
