// The names of a batch's outputs.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "engine/core/progress.hpp"
#include "engine/job/options/arguments.hpp"

namespace tomodesk {

/// `pattern` with {name} and {folder} filled in for the scan. Throws InputError, which names `flag`.
std::filesystem::path outputFor(std::string_view flag, std::string_view pattern, const std::filesystem::path& scan);

/// Throws InputError if two runs would write to one place.
void checkOutputsApart(std::span<const Arguments> runs);

/// Throws InputError if a run would write over what any of them reads, or the job that they come from.
void checkInputsSpared(std::span<const Arguments> runs, const Arguments& batch, Progress& progress);

/// Makes the folders that a run's outputs go in, and takes back those that stay empty.
class OutputFolders {
public:
    /// Throws InputError.
    explicit OutputFolders(const Arguments& run);
    ~OutputFolders();
    OutputFolders(const OutputFolders&) = delete;
    OutputFolders& operator=(const OutputFolders&) = delete;

private:
    void removeEmpty() const;

    /// The outermost first.
    std::vector<std::filesystem::path> made_;
};

/// For a dry run, which makes no folders: outputs that lack theirs get free names in the nearest that exists.
Arguments withExistingFolders(Arguments run);

}  // namespace tomodesk
