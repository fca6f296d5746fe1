// What the lines above a table of numbers say about its columns.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/shared/portable.hpp"

namespace tomodesk {

/// Of `count` columns, the only one that is titled as angles or gains, in a line that has the separators of `row`.
std::optional<Index> titledListColumn(std::span<const std::string> lines, std::string_view row, Index count);

/// Which column holds each of a view's twelve numbers: its own place, unless titles such as "srcX" say otherwise.
/// Throws InputError, naming `file`, if they show another order but not which.
std::array<Index, 12> vectorColumns(std::span<const std::string> lines, std::string_view file);

}  // namespace tomodesk
