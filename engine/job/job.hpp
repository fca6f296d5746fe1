#pragma once

#include <functional>

#include "engine/job/learned.hpp"
#include "engine/job/options/options.hpp"
#include "engine/job/scan_place.hpp"
#include "engine/options/settings.hpp"

namespace tomodesk {

/// A scan: a file or a folder, or else frames (view, row, column) that may live anywhere and are never changed.
struct ScanInput {
    /// Absolute, or empty.
    std::filesystem::path file;
    /// Beside a file they are a decoded copy of its frames, which changes no result.
    Array frames;
    /// These three are for one of several scans. Its own options count where the job has none.
    std::map<OptionId, Value> values;
    Learned learned;
    /// In the first scan. Unless every input has one, all are found.
    std::optional<ScanPlace> place;

    bool operator==(const ScanInput& other) const {
        return file == other.file && values == other.values && learned == other.learned && place == other.place &&
               (!file.empty() || InMemory{.images = frames} == InMemory{.images = other.frames});
    }
};

/// Inputs, the options that the user chose, and outputs. Whatever is not set follows the scan's file or the default.
/// Each value is valid by itself; `ResolvedJob` says whether they fit together, and which method they choose.
class Job : public ReadsOptions<Job> {
public:
    using Values = std::map<OptionId, Value>;

    Job() = default;
    explicit Job(const std::filesystem::path& scan) { setScan(scan); }

    /// The first input's file; empty if there is none.
    const std::filesystem::path& scan() const;
    /// Each makes that the only input.
    Job& setScan(const std::filesystem::path& scan);
    Job& setFrames(const Array& frames);
    /// Several are joined into one volume.
    Job& setScans(std::span<const std::filesystem::path> scans);

    /// These throw OptionError and leave the job as it was.
    Job& set(const Option& option, Value value);
    Job& setText(const Option& option, std::string_view text);
    Job& unset(const Option& option);

    /// Null if it is not set.
    const Value* find(const Option& option) const;
    /// As `setText` takes it; empty if it is not set.
    std::string text(const Option& option) const;
    const Values& values() const { return values_; }

    bool operator==(const Job&) const = default;

    std::vector<ScanInput> inputs;
    /// As they were typed: keys::output for the volume, and a file for each VolumeStep that is wanted. Job files leave
    /// them out.
    std::map<OptionId, std::filesystem::path> outputs;
    /// Only a settled job has any.
    Learned learned;

private:
    Values values_;
};

/// New values for options. A string is text as a user types it, and "default" takes the option out.
using Edits = std::map<OptionId, Value>;

/// Makes the edits. Options of the job that they rule out are left out, and the warnings that are returned say so.
std::vector<std::string> overlay(Job& job, const Edits& edits);

/// `job` without the options that its own choices rule out, such as `filter` once `algorithm` is sirt.
/// A form calls this as part of the edit that changes a choice.
Job withoutUnavailable(Job job);

/// Why the command or the other options rule this one out; empty if they don't. `chosen` gives an option's value, or
/// null for its default.
std::string unavailability(const Option& wanted, Command command,
                           const std::function<const Value*(const Option&)>& chosen);

/// It describes how a scan was taken or is corrected, so each of several may have its own.
bool mayDifferBetweenScans(const Option& option);

/// By its extension, .json.
bool isJobFile(const std::filesystem::path& path);
/// The job in a job file, or else a new job for the scan at `path`, which is not read yet.
Job openJob(const std::filesystem::path& path);
/// Throws InputError.
Job loadJob(const std::filesystem::path& file);
/// Replaces the file, whole or not at all. Files in or near its folder are named relative to it.
void saveJob(const Job& job, const std::filesystem::path& file);

/// Such as "0.1.0".
std::string_view version();

}  // namespace tomodesk
