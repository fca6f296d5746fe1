// What the two programs share: their arguments become a job, and options are worded as flags.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/job/job.hpp"

namespace tomodesk {

/// An argument of a program that is no part of a job, such as --output.
struct Flag {
    std::string name;       ///< without dashes
    std::string valueName;  ///< such as "FILE"; empty for a switch
    std::string help;
    bool required = false;
};

/// What a program, or one command of it, takes.
struct Usage {
    std::string program;  ///< such as "tomodesk reconstruct"
    std::string summary;
    /// Picks the options from the table; absent if it takes none.
    std::optional<Command> command = Command::reconstruct;
    /// Of the positional argument; empty if there is none.
    std::string inputName = "SCAN";
    std::string inputHelp;
    bool inputRequired = true;
    /// It may be several scans, which are joined.
    bool joins = false;
    /// Of the positional arguments that follow it, one or more; empty if there are none.
    std::string restName, restHelp;
    std::vector<Flag> flags;
    std::string examples;

    bool takes(const Option& option) const { return command && option.belongsTo(*command); }
};

struct Arguments {
    /// The positional argument as `openJob` opens it, with the options laid over it.
    Job job;
    /// The options that the arguments themselves gave.
    Job typed;
    /// The positional arguments, as they were typed.
    std::string input;
    std::vector<std::string> rest;
    /// The flags that were given; a switch has an empty value.
    std::map<std::string, std::string, std::less<>> flags;
    /// Of options in a job file that the arguments ruled out.
    std::vector<std::string> warnings;
    /// The answer to --help or --version. If it is not empty, print it and exit with 0.
    std::string answer;
};

/// `words` are the arguments after the program's name. Throws InputError.
Arguments parseArguments(const Usage& usage, std::span<const std::string> words);

/// An option's entry in --help, and what stands for its value there.
std::string helpOf(const Option& option, Command command);
std::string valueNameOf(const Option& option);

/// Such as "Only with --beam fan or cone."; empty for an option that always applies.
std::string describeConditions(const Option& option, Command command);
/// Such as "Geometry".
std::string_view stepTitle(Step step);
/// docs/reference/options.md.
std::string optionsPage();

/// The Wording of the command line.
std::string asFlag(std::string_view name);
/// "tomodesk reconstruct SCAN --option=value ... --output=OUTPUT", quoted for a POSIX shell.
std::string commandLine(const Job& job, const std::filesystem::path& output);

}  // namespace tomodesk
