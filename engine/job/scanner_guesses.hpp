// Makers don't document the signs in their files, so what a scanner states is checked against its projections.
#pragma once

#include "engine/job/scan_source.hpp"

namespace tomodesk {

class ScannerGuesses {
public:
    /// Looks at the scan as its files describe it, once, unless the job leaves nothing to them.
    void check(const Job& job, ScanOpener& opener, Progress& progress);
    /// With what the check has settled, for the options that `job` leaves open.
    Job settled(Job job) const;
    /// Gives those options of the settled job their origins, and warns where the data overruled the file.
    void explain(const Job& job, ResolvedJob& resolved) const;
    void drop() { kept_.drop(); }

    struct Verdict {
        std::string option;
        Setting setting;
        /// Empty if the file was right.
        std::string warning;
    };

private:
    std::vector<Verdict> verdictsFor(const Job& job) const;

    Kept<FileStamp, std::vector<Verdict>> kept_;
};

}  // namespace tomodesk
