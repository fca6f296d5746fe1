// What an iterative job gives its solver, from the files that its options name.
#pragma once

#include "engine/job/scan_source.hpp"
#include "engine/solvers/solver.hpp"

namespace tomodesk {

/// The projector, or the matrix in `matrix`.
std::shared_ptr<const Operator> makeSystem(const ResolvedJob& job, const Workspace& workspace, const Grid& grid,
                                           Progress& progress,
                                           const std::shared_ptr<Ranks>& ranks = std::make_shared<Ranks>());

/// Reads the headers of the start and the masks, and adds an error for each that doesn't fit the job.
void checkProblemFiles(OpenedJob& job);

/// This rank's share of everything but the data, and a start from FBP.
Problem readProblem(const OpenedJob& job, const Workspace& workspace, const std::shared_ptr<Ranks>& ranks,
                    Progress& progress);

/// A copy of `stored` in the workspace. Throws InputError, naming `file`, if it holds a NaN or an infinity.
Array loadFinite(const Array& stored, const std::filesystem::path& file, const Workspace& workspace,
                 Progress& progress);

/// What a solver keeps at its peak on each rank, its data and masks included.
struct SolverArrays {
    int volumes = 0, stacks = 0;
    /// Of each.
    double volumeBytes = 0, stackBytes = 0;

    double bytes() const { return volumes * volumeBytes + stacks * stackBytes; }
};
SolverArrays solverArrays(const ResolvedJob& job, int ranks);

}  // namespace tomodesk
