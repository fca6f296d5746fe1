// Turns a program's arguments into a job.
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
    Command command = Command::reconstruct;  ///< picks the options from the table
    std::string inputName = "SCAN";          ///< of the positional argument; empty if there is none
    std::string inputHelp;
    bool inputRequired = true;
    std::vector<Flag> flags;
    std::string examples;
};

struct Arguments {
    /// The positional argument as `openJob` opens it, with the options laid over it.
    Job job;
    /// The flags that were given; a switch has an empty value.
    std::map<std::string, std::string, std::less<>> flags;
    /// Of options in a job file that the arguments ruled out.
    std::vector<std::string> warnings;
    /// The answer to --help or --version. If it is not empty, print it and exit with 0.
    std::string answer;
};

/// `words` are the arguments after the program's name. Throws InputError.
Arguments parseArguments(const Usage& usage, std::span<const std::string> words);

/// Such as "0.1.0".
std::string_view version();

}  // namespace tomodesk
