// The names of a batch's outputs.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "engine/job/job.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// `pattern` with {name} and {folder} filled in for the scan. Throws InputError.
std::filesystem::path outputFor(std::string_view pattern, const std::filesystem::path& scan);

/// Throws InputError if two runs would write to one place.
void checkOutputsApart(std::span<const Job> runs);

/// Throws InputError if a run would write over what any of them reads, or the job that they come from.
void checkInputsSpared(std::span<const Job> runs, const Job& batch, const std::filesystem::path& jobFile,
                       Progress& progress);

/// Makes the folders that a run's outputs go in, and takes back those that stay empty.
class OutputFolders {
public:
    /// Throws InputError.
    explicit OutputFolders(const Job& run);
    ~OutputFolders();
    OutputFolders(const OutputFolders&) = delete;
    OutputFolders& operator=(const OutputFolders&) = delete;

private:
    void removeEmpty() const;

    /// The outermost first.
    std::vector<std::filesystem::path> made_;
};

/// For a dry run, which makes no folders: outputs that lack theirs get free names in the nearest that exists.
Job withExistingFolders(Job run);

}  // namespace tomodesk
