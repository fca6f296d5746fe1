#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/job/options/options.hpp"

namespace tomodesk {

/// Everything that decides a result: a scan and the options that the user chose. Whatever is not set follows the
/// scan's file or the default. Each value is valid by itself; `ResolvedJob` says whether they fit together.
class Job {
public:
    using Values = std::map<std::string, Value, std::less<>>;

    Job() = default;
    explicit Job(const std::filesystem::path& scan) { setScan(scan); }

    /// Absolute, or empty.
    const std::filesystem::path& scan() const { return scan_; }
    void setScan(const std::filesystem::path& scan);

    /// These throw OptionError and leave the job as it was.
    Job& set(std::string_view name, Value value);
    Job& setText(std::string_view name, std::string_view text);
    Job& unset(std::string_view name);

    bool has(std::string_view name) const { return values_.contains(name); }
    /// Null if it is not set.
    const Value* find(std::string_view name) const;
    /// As `setText` takes it; empty if it is not set.
    std::string text(std::string_view name) const;
    const Values& values() const { return values_; }

    bool operator==(const Job&) const = default;

private:
    std::filesystem::path scan_;
    Values values_;
};

/// By its extension, .json.
bool isJobFile(const std::filesystem::path& path);
/// The job in a job file, or else a new job for the scan at `path`, which is not read yet.
Job openJob(const std::filesystem::path& path);
/// Throws InputError.
Job loadJob(const std::filesystem::path& file);
/// Replaces the file, whole or not at all. Files in or near its folder are named relative to it.
void saveJob(const Job& job, const std::filesystem::path& file);

/// "tomodesk reconstruct SCAN --option=value ... --output=OUTPUT", quoted for a POSIX shell.
std::string commandLine(const Job& job, const std::filesystem::path& output);

}  // namespace tomodesk
