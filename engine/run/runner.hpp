#pragma once

#include "engine/run/drivers/driver.hpp"
#include "engine/run/resources.hpp"

namespace tomodesk {

/// Forecasts and runs jobs. It keeps and throws as an Opener does. Arrays that it returns never change afterwards, and
/// are in host memory if they fit there.
class Runner {
public:
    enum class Use {
        interactive,  ///< keeps corrected and filtered projections and the solver's state, as memory allows
        once          ///< keeps only the opened scan and the device, and takes the least memory
    };

    explicit Runner(Use use = Use::once, Search search = Search::wanted)
        : opener(search), keeps_(use == Use::interactive) {}

    /// Drops all that was kept, so that files are read again.
    void forget();
    /// The back end of the job's device. Arrays that it allocates are worked on where they are.
    std::shared_ptr<Backend> backend(const Job& job);

    Forecast forecast(const Job& job);
    Forecast forecast(const Job& job, const FileRun& run);
    /// A stop ends an interactive run with what has been computed, and throws only if that is nothing. The runner
    /// goes on from there when it is next given the same job, or one with only more `iterations`.
    Reconstruction reconstruct(const Job& job, Progress& progress, const RunSettings& settings = {});
    /// To the job's keys::output. Reads, computes and writes side by side, and keeps checkpoints.
    WrittenVolume reconstruct(const Job& job, const FileRun& run, Progress& progress);

    Opener opener;

private:
    Workspace workspaceFor(const OpenedJob& job, const std::filesystem::path& output = {}, Ranks::Place place = {});
    void dropResults();
    RunDriver& driverFor(const OpenedJob& job);
    RunContext contextFor(const OpenedJob& job, const Workspace& workspace, Progress& progress);
    /// With no `output`, the volume is an array.
    Forecast forecast(const OpenedJob& job, const Workspace& workspace, const std::filesystem::path& output,
                      const Ranks& ranks);

    bool keeps_;
    DeviceCache device_;
    SliceMaker kept_{Detail::full, opener.planner};
    std::unique_ptr<RunDriver> slabs_ = makeSlabDriver(), iterations_ = makeIterationDriver(),
                               solverSlabs_ = makeSolverSlabsDriver();
};

}  // namespace tomodesk
