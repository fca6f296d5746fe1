// How each kind of Method is forecast, run, stopped and resumed.
#pragma once

#include "engine/run/forecast.hpp"
#include "engine/run/preview/slice_maker.hpp"

namespace tomodesk {

class Checkpoints;

/// Equal for jobs whose runs differ at most in how many iterations they go on for.
struct RunKey {
    ScanSource::Key source;
    Job::Values values;
    std::vector<FileStamp> files;

    static RunKey of(const OpenedJob& job);
    bool operator==(const RunKey&) const = default;
};

/// What a run works with.
struct RunContext {
    const OpenedJob& job;
    const Workspace& workspace;
    Planner& planner;
    /// Holds the corrected projections if the runner `keeps` what it can.
    SliceMaker& kept;
    bool keeps;
    SpeedModel& speedModel;
    Progress& progress;

    const FbpPlan& plan() const { return planner.plan(FbpInput::of(job), progress); }
    /// Kept, or else streamed.
    Projections projections(const Workspace& home, double reservedBytes) const {
        return keeps ? kept.projections(job.source, home, reservedBytes, speedModel, progress)
                     : ScanReader(job.source, home, progress).streamed();
    }
};

class RunDriver {
public:
    virtual ~RunDriver() = default;

    /// Drops a run that was stopped, or that could go on.
    virtual void drop() = 0;
    /// Of the work that is still to do, for one rank alone and without the disk.
    virtual double seconds(const RunContext& run) = 0;
    /// Places one rank's arrays, adds sentences to the plan, and returns the bytes of the pieces.
    virtual double place(const RunContext& run, Placement& arrays, std::vector<std::string>& plan) = 0;
    virtual Reconstruction toArray(const RunContext& run, const RunSettings& settings) = 0;
    /// Fills in `written`, and this rank's planes of the draft.
    virtual void toFile(const RunContext& run, Checkpoints& checkpoints, WrittenVolume& written) = 0;
};

std::unique_ptr<RunDriver> makeSlabDriver();
std::unique_ptr<RunDriver> makeIterationDriver();
std::unique_ptr<RunDriver> makeSolverSlabsDriver();

}  // namespace tomodesk
