// A reconstruction that can stop and go on.
#pragma once

#include "engine/job/input/scan_source.hpp"
#include "engine/job/pipeline.hpp"
#include "engine/job/run/speed_model.hpp"
#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/solvers/region.hpp"
#include "engine/solvers/solver.hpp"

namespace tomodesk {

/// Equal for jobs whose runs differ at most in how many iterations they go on for.
struct RunKey {
    ScanSource::Key source;
    std::map<std::string, Value> values;
    std::vector<FileStamp> files;

    static RunKey of(const OpenedJob& job);
    bool operator==(const RunKey&) const = default;
};

/// What a run works with.
struct RunContext {
    const Workspace& workspace;
    const RunSettings& settings;
    SpeedModel& speedModel;
    Progress& progress;
    /// Called after each iteration but the last.
    std::function<void()> betweenIterations;
};

/// What a SpeedModel counts for such a volume.
std::pair<Work, double> fbpWork(const FbpPlan& plan, const Grid& grid);

/// Computes the planes that `result` lacks. If it throws, `result` still says which are finished.
void finishFbp(Reconstruction& result, const FbpPlan& plan, const Array& projections, const RunContext& context);

/// What a SpeedModel counts for one iteration.
double iterationWork(const Region& region);

class IterativeRun {
public:
    IterativeRun(std::unique_ptr<Solver> solver, const Share& share, Region region);

    Index iterationsDone() const { return std::ssize(residuals_); }
    Index iterationsLeft(Index wanted) const { return converged_ ? 0 : wanted - iterationsDone(); }
    /// Of the solver's arrays, which may have a margin around the job's grid, and only the pixels of its shadow.
    const Share& share() const { return share_; }
    Solver& solver() const { return *solver_; }
    const std::vector<double>& residuals() const { return residuals_; }
    /// Once the solver's state is that after these iterations.
    void resumeAfter(const std::vector<double>& residuals, Progress& progress);

    /// Until `wanted` are done in all. If it throws Stopped, those that were done count.
    void iterate(Index wanted, double tolerance, const RunContext& context);
    /// The current iterate: in `volume` if that is given, else off the card, and with `lend` perhaps the solver's own.
    Reconstruction result(const Workspace& workspace, Array volume, bool lend) const;
    /// Writes this rank's planes of the current iterate into a volume on the job's grid.
    void writeShare(const Workspace& workspace, const Array& volume, Progress& progress) const;

private:
    void runSome(Index count, double tolerance, Progress& progress);

    std::unique_ptr<Solver> solver_;
    Share share_;
    Region region_;
    std::vector<double> residuals_;
    bool converged_ = false;
};

}  // namespace tomodesk
