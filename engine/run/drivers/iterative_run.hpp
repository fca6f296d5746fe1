// A reconstruction that can stop and go on.
#pragma once

#include "engine/methods/iterative/region.hpp"
#include "engine/run/drivers/driver.hpp"

namespace tomodesk {

/// What a SpeedModel counts for one iteration.
double iterationWork(const Region& region);

class IterativeRun {
public:
    IterativeRun(std::unique_ptr<Solver> solver, const Share& share, Region region);

    Index iterationsDone() const { return std::ssize(residuals_); }
    /// At most.
    Index iterationsLeft(const ResolvedJob& job) const;
    /// Of the solver's arrays, which may have a margin around the job's grid, and only the pixels of its shadow.
    const Share& share() const { return share_; }
    Solver& solver() const { return *solver_; }
    const std::vector<double>& residuals() const { return residuals_; }
    /// Once the solver's state is that after these iterations.
    void resumeAfter(const std::vector<double>& residuals, Progress& progress);

    /// Until the job has none left. If it throws Stopped, those that were done count. `listener` is as
    /// RunSettings::partial, and `between` is called after each iteration but the last.
    void iterate(const RunContext& context, const std::function<void(const Reconstruction&)>& listener,
                 const std::function<void()>& between);
    /// The current iterate: in `volume` if that is given, else off the card, and with `lend` perhaps the solver's own.
    Reconstruction result(const Workspace& workspace, Array volume, bool lend) const;
    /// Writes this rank's planes of the current iterate into a volume on the job's grid.
    void writeShare(const Workspace& workspace, const Array& volume, Progress& progress) const;

private:
    void runSome(Index count, const ResolvedJob& job, Progress& progress);

    std::unique_ptr<Solver> solver_;
    Share share_;
    Region region_;
    std::vector<double> residuals_;
    bool withinTolerance_ = false;
};

}  // namespace tomodesk
