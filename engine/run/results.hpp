// What runs are given, and what they give.
#pragma once

#include "engine/core/ranks.hpp"
#include "engine/io/volume_draft.hpp"
#include "engine/job/resolve/resolved_job.hpp"

namespace tomodesk {

struct Forecast {
    std::string device;  ///< as Backend::name
    /// Of the work that is still to do. Rough, until the runner has timed something like it.
    double seconds = 0;
    /// At the peak, and what there is for it.
    Index memoryBytes = 0, availableMemoryBytes = 0;
    /// Of the volume as a file.
    Index diskBytes = 0;
    /// On each GPU at the peak, and in scratch files.
    Index gpuMemoryBytes = 0, scratchBytes = 0;
    /// Sentences on where the arrays live and how the work is cut.
    std::vector<std::string> plan;
    /// Why the run would not start, such as too little disk.
    std::optional<OptionError> refusal;

    void check() const {
        if (refusal) throw OptionError(*refusal);
    }
};

/// A volume, finished or not.
struct Reconstruction {
    Array volume;
    Grid grid;
    std::string device;
    /// The planes that hold values. Only FBP leaves others, which are undefined while it runs and zero once it stops.
    Range planes;
    /// One for each iteration so far, those of earlier runs that this one went on from included.
    std::vector<double> residuals;
    /// False while it runs and after a stop.
    bool complete = false;
};

struct RunSettings {
    /// Takes the volume. It has the grid's shape and may live anywhere. Default: a new array in host memory,
    /// or in a scratch file if it doesn't fit there.
    Array volume;
    /// Told, perhaps on another thread, of planes that FBP has finished, which never change afterwards; or of a copy
    /// of the volume between iterations, as often as takes little of the time. The listener may keep either.
    std::function<void(const Reconstruction&)> partial;
};

/// How a job is run to its outputs.
struct FileRun {
    /// Also allows it to discard a checkpoint.
    bool overwrite = false;
    /// Goes on from the output's checkpoint, if there is one.
    bool resume = false;
    /// Checks and forecasts, and writes nothing.
    bool dryRun = false;
    /// The one that the job came from, if any. No output may replace it.
    std::filesystem::path jobFile;
    /// Default: 30, or ten times as long as saving takes.
    std::optional<double> checkpointSeconds;
    /// All of them make the same call.
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
    /// Measures the volume even if no output needs that.
    bool measure = false;
};

struct WrittenVolume {
    Grid grid;
    std::string device;
    std::vector<double> residuals;
    /// For integers; only the leading rank learns one that is found.
    std::optional<ValueWindow> window;
    /// The planes or iterations that a checkpoint gave.
    Index resumed = 0;
};

}  // namespace tomodesk
