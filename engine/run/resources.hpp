// From a job's device and limits to a Workspace.
#pragma once

#include "engine/job/input/scan_source.hpp"
#include "engine/operator/workspace.hpp"
#include "engine/run/speed_model.hpp"

namespace tomodesk {

/// The back ends of a job's device, and the count of what has been allocated for them.
class Resources {
public:
    /// `place` is among the processes on this machine, which share its cards and its memory.
    explicit Resources(const ResolvedJob& job, Ranks::Place place = {});

    const Workspace::Workers& workers() const { return workers_; }
    /// Within the job's limits, or else a share of what is free now. Scratch files go beside `output` by default.
    Workspace workspace(const OpenedJob& job, const std::filesystem::path& output = {}) const;

private:
    Workspace::Workers workers_;
    Ranks::Place place_;
    Budget ledgers_;
};

/// The device of the latest job, which stays open while jobs choose the same.
class DeviceCache {
public:
    /// `leave` drops what was kept on the device before, and is called only if this job needs another.
    Workspace workspace(const OpenedJob& job, const std::function<void()>& leave,
                        const std::filesystem::path& output = {}, Ranks::Place place = {});
    /// After that.
    SpeedModel& speedModel() { return *speedModel_; }

private:
    std::string device_;
    std::pair<std::optional<double>, std::optional<double>> limits_;
    std::optional<Resources> resources_;
    std::optional<SpeedModel> speedModel_;
};

/// The host memory that the flat, the dark, the corrections and the decoders take.
Index preparationBytes(const OpenedJob& job);

/// Throws OptionError, with the amount needed, unless the least piece of work fits the limits.
void checkLimits(const OpenedJob& job, const Workspace& workspace);

}  // namespace tomodesk
