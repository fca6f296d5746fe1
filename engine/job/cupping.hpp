// The search for a job's `cupping`. docs/corrections.md describes the method.
#pragma once

#include "engine/job/scan_source.hpp"

namespace tomodesk {

/// Keeps what was found for `cupping` set to auto. `opened` is the aligned job as it opens without that.
class AutoCupping {
public:
    /// Fits, unless the job has no use for it or the result is kept. Throws OptionError if the data can't decide.
    void search(const Job& job, const OpenedJob& opened, Progress& progress);
    /// Reads nothing.
    std::optional<double> found(const Job& job, const OpenedJob& opened) const;
    void drop() { kept_.drop(); }

private:
    Kept<std::tuple<ScanSource::Key, Geometry, Grid>, double> kept_;
};

}  // namespace tomodesk
