// Numbers as people type them: with a decimal comma, a unit, and any usual sign between them.
#pragma once

#include "engine/job/options/options.hpp"

namespace tomodesk {

std::string_view trimmed(std::string_view text);
/// The trimmed parts between any of `separators`, empty ones too.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Takes a decimal comma too. Throws OptionError if that could as well set off thousands.
std::optional<double> plainNumber(const Option& option, std::string_view text);

/// In the option's own unit. Throws OptionError for a known unit of another kind.
std::optional<double> typedNumber(const Option& option, std::string_view text);

/// As many as the option takes, if `text` can be read so; else as many as the option's own separator shows.
std::optional<Numbers> typedNumbers(const Option& option, std::string_view text);

bool countFits(const Option& option, std::size_t count);

/// Whether a unit follows the last number.
bool endsInUnit(std::string_view text);

/// Its one part ends in "...".
bool takesAnyCount(const Option& option);

}  // namespace tomodesk
