#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "kernels/base/portable.hpp"

namespace tomodesk {

/// Writes an 8-bit grey PNG, whole or not at all. `pixels` holds rows of `width`, the top one first.
void writeGreyPng(const std::filesystem::path& path, std::span<const std::uint8_t> pixels, Index width, bool overwrite);

}  // namespace tomodesk
