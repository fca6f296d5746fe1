// A job that was made for one scan, applied to others.
#pragma once

#include "engine/io/stored_scan.hpp"
#include "engine/job/job.hpp"

namespace tomodesk {

/// What a scan's files say, for comparison with another's.
struct ScanFacts {
    Shape frames;
    std::optional<Beam> beam;
    /// By option, as the frames are stored.
    std::map<OptionId, Numbers> stated;
    /// Options for which the scan holds data of its own, such as `flat`.
    std::vector<OptionId> held;
};

class JobTransfer {
public:
    /// The values of `job` that `forAll` has too were chosen for every scan, as are all those of a job with no scan.
    JobTransfer(Job job, const Job& forAll, Progress& progress);

    /// The job with this scan, and with its own flats, angles and the like where it has them in the same place.
    /// Reads only folders.
    Job jobFor(const std::filesystem::path& scan) const;
    /// For a result of `jobFor`. Throws OptionError if the scan contradicts a value that was chosen for the job's own
    /// scan, and warns of those that it can't confirm. It may search for the axis.
    void check(const Job& moved, Progress& progress) const;

private:
    /// The job's value was chosen for its own scan, and `moved` still has it.
    bool inherits(const Job& moved, const Option& name) const;
    [[noreturn]] void refuse(const Option& name, const std::string& reason) const;
    void checkFiles(const Job& moved, const ScanFacts& facts) const;
    void checkFrames(const Job& moved, Shape frames) const;
    /// These return the options that they confirm.
    std::vector<OptionId> checkStated(const Job& moved, const ScanFacts& facts) const;
    std::vector<OptionId> checkAxis(const Job& moved, Progress& progress) const;

    Job job_, forAll_;
    /// Absent if the job's own scan can't be opened.
    std::optional<ScanFacts> own_;
};

}  // namespace tomodesk
