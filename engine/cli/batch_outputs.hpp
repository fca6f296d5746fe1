// The names of a batch's outputs.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "engine/job/arguments.hpp"

namespace tomodesk {

/// `pattern` with {name} and {folder} filled in for the scan. Throws InputError, which names `flag`.
std::filesystem::path outputFor(std::string_view flag, std::string_view pattern, const std::filesystem::path& scan);

/// Throws InputError if two runs would write to one place, or one would write over what any reads.
void checkOutputsApart(std::span<const Arguments> runs, std::span<const char* const> outputFlags);

}  // namespace tomodesk
