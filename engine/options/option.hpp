// Options. Each is declared once, beside its feature, and the command line, job files, forms and manual follow from it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/base/array.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

using Numbers = std::vector<double>;

/// What a caller holds in memory, in place of a file: a list or images. Equal only to its own copies.
struct InMemory {
    std::shared_ptr<const Numbers> list;
    Array images;

    bool operator==(const InMemory& other) const;
};

/// What an option holds. Each OptionType says which alternatives it uses.
using Value = std::variant<double, Numbers, std::string, std::filesystem::path, InMemory>;

enum class OptionType {
    choice,        ///< a string from `choices`
    number,        ///< a double, or a string from `choices`
    numbers,       ///< Numbers, one for each of `parts`, written with `separator` between them
    file,          ///< a path, or a string from `choices`
    numberOrFile,  ///< a double or a path
    anglesOrFile,  ///< Numbers (start and step), or a path
    indexList,     ///< a string such as "0,17,100-120"
    byteCount,     ///< a double, written such as "64M" or "1.5G"
    folder,        ///< a path
    device         ///< a string for openBackend
};

/// What an option's file holds. Unless that is `other`, InMemory can stand for it.
enum class Content { other, list, vectors, frames, volume };

/// The page of the window that shows an option.
enum class Step { start, scan, geometry, align, correct, reconstruct, output, shape, segment, none };

enum class Command { reconstruct, info, simulate, project, backproject, matrix, measure, convert };

enum Trait : unsigned {
    shapesIntegrals = 1,    ///< decides which frames are read, or how they become line integrals before any correction
    ofOneScan = 2,          ///< describes how one scan was taken, so a batch checks it against each of the others
    neverShared = 4,        ///< no other scan can have the same value
    followsFrameSize = 8,   ///< means something else for frames of another size
    followsViewCount = 16,  ///< or for another number of views
    freeOnResume = 32,      ///< may differ from a checkpoint's value
    zeroIsAbsent = 64       ///< 0 is accepted where the option doesn't apply
};

struct Option;

/// Refers to an option, in containers and messages. Ordered by name.
class OptionId {
public:
    OptionId() = default;
    OptionId(const Option& option) : option_(&option) {}

    explicit operator bool() const { return option_ != nullptr; }
    operator const Option&() const { return *option_; }
    const Option* operator->() const { return option_; }

private:
    const Option* option_ = nullptr;
};

/// An option applies only while `option` has one of `values`. With no values: only while `option` is not given.
struct Condition {
    OptionId option;
    std::vector<std::string_view> values;
};

/// Of each number in a value.
struct Limits {
    double least = -1e9, most = 1e9;
    bool whole = false;
    /// That end itself is not allowed.
    bool aboveLeast = false, belowMost = false;
};

struct Option {
    std::string_view name;   ///< on the command line and in a job file
    std::string_view label;  ///< for a form
    OptionType type = OptionType::number;
    std::string_view unit;
    Limits limits;
    std::vector<std::string_view> choices;
    /// Other words for some of the choices.
    std::vector<std::pair<std::string_view, std::string_view>> aliases;
    std::vector<std::string_view> parts;
    char separator = ',';
    /// One number may stand for all `parts`.
    bool onePartForAll = false;
    /// The default, unless that depends on the scan or is "none"; `defaultText` then says it in words.
    std::optional<Value> fallback;
    /// What runs did before the option existed, if that is not the default. Their checkpoints go on with it.
    std::optional<Value> formerly;
    std::string_view defaultText;
    std::string_view help;
    bool advanced = false;
    std::vector<Command> commands;
    /// Besides these, an option that methods list applies only to those methods.
    std::vector<Condition> conditions;
    Content content = Content::other;
    unsigned traits = 0;
    /// How far a form's dial moves it for each pixel; 0 to follow its unit and range.
    double dialStep = 0;
    Step step = Step::none;

    bool belongsTo(Command command) const;
    bool is(Trait trait) const { return (traits & trait) != 0; }
    /// It concerns only what is done with a finished volume.
    bool followsReconstruction() const { return step == Step::output || step == Step::shape || step == Step::segment; }
    /// It is a number that "auto" leaves to a search.
    bool canBeSought() const { return type == OptionType::number && !choices.empty(); }
};

bool operator==(OptionId a, OptionId b);
std::strong_ordering operator<=>(OptionId a, OptionId b);

/// Options that share a step and commands, in the order of their declarations in one file.
struct Section {
    Step step;
    std::vector<Command> commands;
    std::vector<OptionId> options;
};

/// An option whose value is usually a T.
template <class T>
struct Key : Option {
    Key(Section& section, Option properties) : Key(section.step, std::move(properties), section.commands) {
        section.options.emplace_back(*this);
    }
    /// For an option that a method or a correction lists.
    Key(Step page, Option properties, const std::vector<Command>& usual = {Command::reconstruct, Command::info})
        : Option(std::move(properties)) {
        step = page;
        if (commands.empty()) commands = usual;
    }
};

/// An option as an argument of fmt::format gives a mention of it, which a front end replaces by `worded`.
std::string format_as(const Option& option);  // NOLINT(readability-identifier-naming): fmt's name
std::string format_as(OptionId option);       // NOLINT(readability-identifier-naming)

/// How a front end names the option with this name.
using Wording = std::string (*)(std::string_view name);
std::string worded(std::string_view message, Wording wording);

/// Whether it is a file, or stands for one.
bool isSource(const Value* value);
/// The file's path, or "the array".
std::string sourceName(const Value& value);

/// Bad input that one option is to blame for. The message mentions it first.
class OptionError : public InputError {
public:
    template <class... Values>
    OptionError(const Option& option, fmt::format_string<Values...> text, Values&&... values)
        : OptionError(fmt::format(text, std::forward<Values>(values)...), option) {}

    OptionId option() const { return option_; }
    /// The message without the option, to show at its field.
    std::string_view reason() const { return reason_.what(); }

private:
    OptionError(const std::string& reason, const Option& option)
        : InputError("{}: {}", option, reason), option_(option), reason_(reason) {}

    OptionId option_;
    /// Unlike a string, it is copied without throwing.
    std::runtime_error reason_;
};

/// Runs `step`, and blames `option` for any bad input that names no other.
template <class Step>
auto blaming(const Option& option, Step step) {
    try {
        return step();
    } catch (const OptionError&) {
        throw;
    } catch (const InputError& error) {
        throw OptionError(option, "{}", error.what());
    }
}

/// Holds the keys, and what their declarations have in common.
namespace keys {

using namespace std::string_literals;

constexpr Limits positiveLength{.least = 1e-9, .most = 1e9}, distance{.least = 0, .most = 1e9};
constexpr Limits position{.least = -1e6, .most = 1e6}, anyValue{.least = -1e30, .most = 1e30};

constexpr Limits whole(double least, double most) {
    return {.least = least, .most = most, .whole = true};
}

inline Condition notWith(const Option& other) {
    return {other, {}};
}

constexpr std::initializer_list<Command> ofScans{Command::reconstruct, Command::info},
    computing{Command::reconstruct, Command::info, Command::project, Command::backproject},
    geometric{Command::reconstruct, Command::info, Command::project, Command::backproject, Command::matrix},
    withoutScan{Command::simulate, Command::project, Command::backproject, Command::matrix};

}  // namespace keys
}  // namespace tomodesk
