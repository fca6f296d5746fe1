// What an iterative job gives its solver, from the files that its options name.
#pragma once

#include "engine/job/scan_source.hpp"
#include "engine/solvers/solver.hpp"

namespace tomodesk {

/// The projector, or the matrix in `matrix`.
std::shared_ptr<const Operator> makeSystem(const ResolvedJob& job, const Workspace& workspace, const Grid& grid,
                                           Progress& progress);

/// Reads the headers of the start and the masks, and adds an error for each that doesn't fit the job.
void checkProblemFiles(OpenedJob& job);

/// Everything but the data, and a start from FBP.
Problem readProblem(const OpenedJob& job, const Workspace& workspace, Progress& progress);

/// Throws InputError, naming `file`, if a dense array in host memory holds a NaN or an infinity.
void checkFinite(const Array& loaded, const std::filesystem::path& file);

/// About how many floats the solver keeps, its data and masks included.
double solverFloats(const ResolvedJob& job);

}  // namespace tomodesk
