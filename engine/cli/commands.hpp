#pragma once

#include <filesystem>
#include <span>

#include "engine/arguments/arguments.hpp"
#include "engine/cli/report.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/outputs/whole_job.hpp"

namespace tomodesk {

class Terminal;

/// One run of a command.
struct Call {
    const Arguments& arguments;
    Progress& progress;
    Report& report;
    Terminal& terminal;
    /// Alone, except in reconstruct under a launcher.
    std::shared_ptr<Ranks> ranks;

    const Job& job() const { return arguments.job; }
    bool has(std::string_view flag) const { return arguments.flags.contains(flag); }
    bool overwrite() const { return has(keys::overwrite.name); }
    /// Empty if there is none.
    std::filesystem::path output() const {
        return job().outputs.contains(keys::output) ? job().outputs.at(keys::output) : "";
    }
    /// The number after a flag that has these properties, if it was given.
    std::optional<double> number(const Option& flag) const;
    /// As the flags say.
    FileRun fileRun() const;
};

struct Subcommand {
    Usage usage;
    void (*run)(const Call&);
    /// Default: that of the command whose options it takes.
    std::string_view name;
};

Subcommand reconstructCommand();
Subcommand batchCommand();
Subcommand infoCommand();
Subcommand calibrateCommand();
Subcommand simulateCommand();
Subcommand projectCommand();
Subcommand backprojectCommand();
Subcommand matrixCommand();
Subcommand measureCommand();
Subcommand convertCommand();
Subcommand doctorCommand();
/// All of them, with their names and the flags that they have in common.
std::vector<Subcommand> subcommands();

constexpr const char* scanHelp =
    "A folder, a scanner's settings file, a stack, one image as a sinogram, an HDF5 file or a saved job.";

Flag volumeOutputFlag(const std::string& name);
Flag overwriteFlag();
Flag presetFlag();
/// With those of the steps that measure a volume, which name files or a batch's patterns.
std::vector<Flag> withMeasuringFlags(std::vector<Flag> flags, bool patterns = false);

/// Outputs that a command writes itself, from what the search has found.
extern const Option savedMotion, savedPreset;

/// Runs `tomodesk` with the arguments after its name, and returns its exit status.
int runProgram(std::span<const std::string> words);

}  // namespace tomodesk
