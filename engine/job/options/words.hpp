// Small things that options, job files and messages do with text and paths.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/words.hpp"
#include "engine/job/options/options.hpp"
#include "kernels/base/block.hpp"
#include "kernels/base/range.hpp"

namespace tomodesk {

/// "a, b or c".
std::string alternatives(std::span<const std::string_view> words);
/// "640x480x360".
std::string shapeText(Shape shape);

/// Absolute, with no "." or ".." and no slash at the end.
std::filesystem::path normalPath(const std::filesystem::path& path);

/// Throws OptionError if a `number` that was typed for a level is also the name of something in `folder`.
void checkNamesNoFile(const Option& option, std::string_view number, const std::filesystem::path& folder);

/// The ranges of an OptionType::indexList, such as "0,17,100-120". Throws OptionError.
std::vector<Range> indexRanges(const Option& option, std::string_view text);

}  // namespace tomodesk
