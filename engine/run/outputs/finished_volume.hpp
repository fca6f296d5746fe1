#pragma once

#include "engine/job/input/input_stamps.hpp"
#include "engine/run/volume/analysis.hpp"

namespace tomodesk {

/// A volume for a job's steps. It is opened, segmented and measured when the first step needs that.
class FinishedVolume {
public:
    /// `open` gives it as it is to be measured.
    FinishedVolume(const Job& itsJob, std::function<Volume()> open, bool mayOverwrite, Progress& itsProgress)
        : job(itsJob), overwrite(mayOverwrite), progress(itsProgress), open_(std::move(open)) {}

    const Volume& volume();
    const Analysis& analysis();
    const Thickness& thickness();
    /// If anything was measured. They have no map.
    std::optional<Measures> measures() const;

    const Job& job;
    const bool overwrite;
    Progress& progress;
    const VolumeMemory memory = volumeMemory(job);
    /// Sentences on the scan, for the report.
    std::vector<std::string> findings;

private:
    std::function<Volume()> open_;
    std::optional<Volume> volume_;
    std::optional<InputStamps> inputs_;
    std::optional<Analysis> analysis_;
};

}  // namespace tomodesk
