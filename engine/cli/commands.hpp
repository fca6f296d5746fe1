#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "engine/cli/report.hpp"
#include "engine/core/array.hpp"
#include "engine/core/ranks.hpp"
#include "engine/io/volume_draft.hpp"
#include "engine/job/options/arguments.hpp"

namespace tomodesk {

struct Forecast;
class Terminal;

/// The flags that name what a command writes.
inline constexpr std::array outputFlags{"output", "picture", "save-job"};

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
    bool overwrite() const { return has("overwrite"); }
    /// Throws InputError if an output would replace one of `inputs`, or the job's own file.
    void spare(std::span<const std::filesystem::path> inputs) const;
    /// The file that a flag names, or nothing. Throws InputError if another flag names it too.
    std::filesystem::path output(std::string_view flag) const;
    /// The same for a small file with this extension, which must be writable.
    std::filesystem::path smallOutput(std::string_view flag, std::string_view extension) const;

    /// Throws the job's first error, and passes its warnings on.
    void accept(const ResolvedJob& resolved) const;
    void reportDevice(const std::string& device) const;
    /// `what` follows the file's name in the line for people.
    void reportFile(const std::string& key, const std::filesystem::path& file, const std::string& what) const;
    /// What a run would take, and its plan.
    void reportForecast(const Forecast& forecast) const;

    /// --output, as the job's options would have it written.
    VolumeOutput volumeOutput(const ResolvedJob& resolved) const;
    /// Checks --output before the long work. `sizeOption` is named if the size is at fault.
    void checkVolumeOutput(const ResolvedJob& resolved, Shape size, std::string_view sizeOption) const;
    /// Says that --output was written.
    void reportVolume(const Grid& grid, const std::optional<ValueWindow>& window) const;
    /// Writes to --output, and reports it.
    void writeVolume(const ResolvedJob& resolved, const Array& values, const Grid& grid) const;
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
Subcommand doctorCommand();
/// All of them, with their names and the flags that they have in common.
std::vector<Subcommand> subcommands();

constexpr const char* scanHelp =
    "A folder, a scanner's settings file, a stack, one image as a sinogram, an HDF5 file or a saved job.";

Flag volumeOutputFlag(const std::string& name);
Flag overwriteFlag();

/// Runs `tomodesk` with the arguments after its name, and returns its exit status.
int runProgram(std::span<const std::string> words);

}  // namespace tomodesk
