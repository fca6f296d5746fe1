// The table of all options, and their values from and to text.
#pragma once

#include <span>

#include "engine/corrections/corrections.hpp"
#include "engine/job/keys.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {

/// In the order of the forms.
std::span<const OptionId> optionTable();
/// Null if there is none.
const Option* findOption(std::string_view name);
/// For a name that a user gave. Throws InputError if there is none.
const Option& option(std::string_view name);
/// Its own, after one for the methods that list it.
std::vector<Condition> conditionsOf(const Option& option);
std::string_view commandName(Command command);
/// " Did you mean 'center'?" if one of `known` is close to `name`; else nothing.
std::string suggestion(std::string_view name, std::span<const std::string_view> known);

/// From text as a user types it. Paths become absolute, from `folder` or else the current one. Throws OptionError.
Value parseValue(const Option& option, std::string_view text, const std::filesystem::path& folder = {});
/// `value` in its one normal form, if the option can hold it. Throws OptionError.
Value checkedValue(const Option& option, Value value);
/// Text that `parseValue` turns back into exactly this value.
std::string formatValue(const Option& option, const Value& value);
/// Such as "XxYxZ" or "parallel|fan|cone".
std::string valueSyntax(const Option& option);
/// The default in words, for help and placeholders.
std::string describeDefault(const Option& option);
/// Such as "from 1 to 64"; empty for an option that holds no numbers.
std::string describeLimits(const Option& option);

}  // namespace tomodesk
