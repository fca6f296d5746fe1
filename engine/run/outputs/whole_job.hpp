// A job from its inputs to all of its outputs.
#pragma once

#include "engine/run/results.hpp"
#include "engine/run/volume/analysis.hpp"

namespace tomodesk {

class Runner;

struct Outcome {
    /// With all that was found.
    ResolvedJob resolved;
    /// A dry run has the first, and any other the second.
    std::optional<Forecast> forecast;
    WrittenVolume written;
    /// Of a time series: the file of each time that was asked for. It is the same for all if it has a time axis.
    std::vector<std::filesystem::path> series;
    /// Of the volume's values, after any calibration.
    std::string unit = "1/mm";
    /// As Volume::original.
    std::optional<Grid> original;
    /// If a step measured the volume.
    std::optional<Measures> measures;
};

/// Checks all that needs no run, reconstructs, and on the leading rank takes the steps on the volume.
Outcome runJob(const Job& job, const FileRun& run, Progress& progress);
/// The same for one volume, with a runner that may have searched the job already.
Outcome runVolume(const Job& job, const FileRun& run, Runner& runner, Progress& progress);

/// The same in two halves, for integers whose range depends on other volumes too.
class WaitingVolume {
public:
    /// Reconstructs into the file `floats`. A `runner` is as for runVolume.
    WaitingVolume(Job job, FileRun run, std::filesystem::path floats, Progress& progress, Runner* runner = nullptr);

    /// The one that it would have alone.
    ValueWindow range() const { return range_; }
    /// Writes the job's outputs, and removes the floats.
    Outcome write(ValueWindow window, Progress& progress);

private:
    Job job_;
    FileRun run_;
    std::filesystem::path floats_;
    Outcome outcome_;
    ValueWindow range_;
};

}  // namespace tomodesk
