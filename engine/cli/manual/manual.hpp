// The man page and the shells' completions, from the commands and the option table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/cli/commands.hpp"

namespace tomodesk {

/// A flag or an option of the table.
struct Parameter {
    /// `valueName` is empty for a switch.
    std::string name, valueName, help;
    /// The words that its value may be.
    std::vector<std::string_view> choices;
    /// Its value may be a file or a folder.
    bool path = false;

    /// The first sentence of the help.
    std::string brief() const;
};

Parameter parameterOf(const Flag& flag);
Parameter parameterOf(const Option& option, Command command);
/// All that the command takes, with --help.
std::vector<Parameter> parametersOf(const Usage& usage);

std::string manPage(std::span<const Subcommand> commands);
std::string bashCompletion(std::span<const Subcommand> commands);
std::string zshCompletion(std::span<const Subcommand> commands);
std::string fishCompletion(std::span<const Subcommand> commands);

/// With `before` in front of each of these `letters`.
std::string escaped(std::string_view text, std::string_view letters, std::string_view before = "\\");

}  // namespace tomodesk
