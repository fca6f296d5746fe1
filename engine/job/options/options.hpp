// The option table. The command line, job files, the window's forms and docs/reference/options.md all come from it.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/core/errors.hpp"

namespace tomodesk {

using Numbers = std::vector<double>;

/// What an option holds. Each OptionType says which alternatives it uses.
using Value = std::variant<double, Numbers, std::string, std::filesystem::path>;

enum class OptionType {
    choice,        ///< a string from `choices`
    number,        ///< a double
    numbers,       ///< Numbers, one for each of `parts`, written with `separator` between them
    file,          ///< a path, or a string from `choices`
    numberOrFile,  ///< a double or a path
    anglesOrFile,  ///< Numbers (start and step), or a path
    indexList,     ///< a string such as "0,17,100-120"
    byteCount,     ///< a double, written such as "64M" or "1.5G"
    folder,        ///< a path
    device         ///< a string for openBackend
};

/// The page of the window that shows an option.
enum class Step { start, scan, geometry, align, correct, reconstruct, output, none };

enum class Command { reconstruct, info, simulate, project, backproject, matrix };

/// An option applies only while `option` has one of `values`. With no values: only while `option` is not given.
struct Condition {
    std::string_view option;
    std::vector<std::string_view> values;
};

/// Of each number in a value.
struct Limits {
    double least = -1e9, most = 1e9;
    bool whole = false;
    /// `least` itself is not allowed.
    bool aboveLeast = false;
};

struct Option {
    std::string_view name;   ///< the flag without its dashes, and the key in a job file
    std::string_view label;  ///< for a form
    OptionType type = OptionType::number;
    std::string_view unit;
    Limits limits;
    std::vector<std::string_view> choices;
    std::vector<std::string_view> parts;
    char separator = ',';
    /// One number may stand for all `parts`.
    bool onePartForAll = false;
    /// The default, unless that depends on the scan or is "none"; `defaultText` then says it in words.
    std::optional<Value> fallback;
    std::string_view defaultText;
    std::string_view help;
    Step step = Step::none;
    bool advanced = false;
    std::vector<Command> commands;
    std::vector<Condition> conditions;

    bool belongsTo(Command command) const;
};

/// Bad input that one option is to blame for. The message names it too.
class OptionError : public InputError {
public:
    template <class... Values>
    OptionError(std::string_view option, fmt::format_string<Values...> text, Values&&... values)
        : InputError("--{}: {}", option, fmt::format(text, std::forward<Values>(values)...)), option_(option) {}

    /// A name in the table.
    const std::string& option() const { return option_; }
    /// The message without the option's name, to show at its field.
    std::string_view reason() const { return std::string_view(what()).substr(option_.size() + 4); }

private:
    std::string option_;
};

/// In the order of the forms.
std::span<const Option> optionTable();
/// Null if there is none.
const Option* findOption(std::string_view name);
/// For a name that is in the table.
const Option& option(std::string_view name);
std::string_view commandName(Command command);
/// Such as "Geometry".
std::string_view stepTitle(Step step);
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
/// Such as "only with --beam fan or cone"; empty for an option that always applies.
std::string describeConditions(const Option& option, Command command);
/// docs/reference/options.md.
std::string optionsPage();

}  // namespace tomodesk
