#pragma once

#include <span>

#include "engine/core/progress.hpp"
#include "engine/job/options/options.hpp"
#include "tomodesk/types.hpp"

namespace tomodesk::api {

/// Temporary files for the values that a caller holds in memory, but a job reads from files. They then pass the same
/// checks as a user's files.
class Spool {
public:
    Spool() = default;
    ~Spool();
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;

    /// Before the first file is written.
    void setScratch(std::filesystem::path scratch) { scratch_ = std::move(scratch); }

    /// Each throws OptionError if the option's file can't hold such values.
    std::filesystem::path write(const Option& option, std::span<const double> numbers, Progress& progress);
    std::filesystem::path write(const Option& option, ConstArray images, Progress& progress);

    /// `message` with no names of files that the caller never saw.
    std::string withoutNames(std::string message) const;

private:
    std::filesystem::path newFile(std::string_view extension);

    std::filesystem::path scratch_, folder_;
    std::vector<std::filesystem::path> files_;
};

}  // namespace tomodesk::api
