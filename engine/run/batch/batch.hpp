// One job, applied to many scans.
#pragma once

#include "engine/run/outputs/whole_job.hpp"

namespace tomodesk {

struct Batch {
    /// Its outputs are patterns, in which {name} and {folder} stand for a scan's name and that of the folder above it.
    Job job;
    /// The options of `job` that were chosen for all scans, and not for its own.
    Job forAll;
    std::vector<std::filesystem::path> scans;
    FileRun run;
    /// Integers get one range, which clips none of the volumes, and are written once the last scan is done.
    bool shareRange = false;
    /// If it is given, each volume is measured, and this CSV file gets a line for each scan.
    std::filesystem::path summary;
};

struct BatchResult {
    /// Among the batch's scans.
    std::size_t index = 0;
    Job job;
    /// Absent if it failed, with this `error`.
    std::optional<Outcome> outcome;
    std::string error;
    bool badInput = false;
};

struct BatchListener {
    /// Hears each scan's own progress.
    Progress::Listener progress;
    std::function<void(std::size_t index)> began;
    std::function<void(const std::string& error)> failed;
    std::function<void(const BatchResult&, const Progress&)> ended;
};

/// Throws InputError before it writes anything if the outputs clash with each other or with any input. It goes on past
/// a scan that fails. Returns the range that was shared.
std::optional<ValueWindow> runBatch(const Batch& batch, const BatchListener& listener, Progress& progress);

namespace keys {
extern const Option shareWindow;
}

}  // namespace tomodesk
