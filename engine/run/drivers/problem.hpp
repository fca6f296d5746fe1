// What an iterative job gives its solver, from the files that its options name.
#pragma once

#include "engine/job/input/scan_source.hpp"
#include "engine/methods/iterative/surroundings.hpp"

namespace tomodesk {

/// The projector, or the matrix in `matrix`.
std::shared_ptr<const Operator> makeSystem(const ResolvedJob& job, const Workspace& workspace, const Grid& grid,
                                           Progress& progress);

/// Reads the headers of the start and the masks, and adds an error for each that doesn't fit the job.
void checkProblemFiles(OpenedJob& job);

/// Shaped like the job's projections, 0 where they are ignored and else 1, and read on demand. Null if there is none.
Array projectionMask(const OpenedJob& job, Progress& progress);

/// What the solver works on, as far as the job tells without its data.
Region expectedRegion(const ResolvedJob& job);
/// What it works on for these planes of the grid alone.
Region slabRegion(const ResolvedJob& job, Range planes);
/// The first, after a look at the data if that may show that the grid holds the whole sample.
Region findRegion(const ResolvedJob& job, const Workspace& workspace, const Measurements& measured, Progress& progress);

/// This rank's share of everything but a start from FBP.
Problem readProblem(const ResolvedJob& job, const Region& region, const Measurements& measured,
                    const Workspace& workspace, const std::shared_ptr<Ranks>& ranks, Progress& progress);

/// For mbir after the shadow of metal was mended: lowers the weights of those rays, in the problem's mask.
void weighMetalRays(const OpenedJob& job, const Region& region, Problem& problem, Progress& progress);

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
SolverArrays solverArrays(const ResolvedJob& job, const Region& region, int ranks);

}  // namespace tomodesk
