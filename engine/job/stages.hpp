// What a Pipeline keeps.
#pragma once

#include "engine/job/estimate/estimates.hpp"
#include "engine/job/run/resources.hpp"
#include "engine/job/run/run.hpp"
#include "engine/job/slice_maker.hpp"

namespace tomodesk {

class Checkpoints;

struct Pipeline::Stages {
    struct Device {
        std::string choice;
        Resources resources;
        SpeedModel speedModel;
    };

    /// A volume whose FBP was stopped.
    struct Unfinished {
        RunKey key;
        Reconstruction result;
    };

    /// With the errors of all stages that are quick to check.
    OpenedJob open(const Job& job);
    /// Throws the job's first error, and passes its warnings on.
    OpenedJob openValidated(const Job& job, Progress& progress);
    /// The same, after the search for what the job leaves to be found.
    OpenedJob openAligned(const Job& job, Progress& progress, const std::filesystem::path& output = {});
    /// Opens the job's device. What was kept for another one goes.
    Workspace workspaceFor(const OpenedJob& job, const FileRun& run = {});
    void dropResults();

    /// Kept if the pipeline is interactive, and else streamed.
    Projections projections(const OpenedJob& job, const Workspace& workspace, double reservedBytes, Progress& progress);
    /// Null unless the kept run can go on to this job's end.
    const IterativeRun* resumable(const OpenedJob& job) const;
    /// `run` is null unless the volume goes to a file.
    Forecast forecast(const OpenedJob& job, const Workspace& workspace, const FileRun* run);

    Reconstruction runFbp(const OpenedJob& job, const RunContext& context);
    Reconstruction runSolver(const OpenedJob& job, const RunContext& context);
    IterativeRun startSolver(const OpenedJob& job, const RunContext& context, const std::shared_ptr<Ranks>& ranks);
    IterativeRun setUpSolver(const OpenedJob& job, const Workspace& workspace, const std::shared_ptr<Ranks>& ranks,
                             Progress& progress);
    /// These fill in `written`, and this rank's planes of the draft.
    void fbpToFile(const OpenedJob& job, const RunContext& context, Checkpoints& checkpoints, WrittenVolume& written);
    void solveToFile(const OpenedJob& job, const RunContext& context, Checkpoints& checkpoints, WrittenVolume& written);

    bool interactive = true, searches = true;
    ScanOpener opener;
    Estimates estimates;
    std::optional<Device> device;
    StageCache<ScanSource::Key, PreparedScan> wholeScan, selectedScan;
    SliceMaker full{Detail::full}, quick{Detail::quick};
    StageCache<RunKey, IterativeRun> solver;
    std::optional<Unfinished> unfinished;
};

FbpInput fbpInput(const OpenedJob& job);

}  // namespace tomodesk
