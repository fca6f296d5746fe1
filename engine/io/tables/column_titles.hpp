// What the lines above a table of vectors say about its columns.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/portable.hpp"

namespace tomodesk {

/// Which column holds each of a view's twelve numbers: its own place, unless titles such as "srcX" say otherwise.
/// Throws InputError, naming `file`, if they show another order but not which, or a unit other than mm.
std::array<Index, 12> vectorColumns(std::span<const std::string> lines, std::string_view file);

}  // namespace tomodesk
