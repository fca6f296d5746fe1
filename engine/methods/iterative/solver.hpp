// An iterative method is a Solver, which is an optimizer, with a DataTerm and perhaps a Prior.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/operator/operator.hpp"

namespace tomodesk {

/// The line integrals of a whole scan, and a stack that is 1 where they count and 0 elsewhere, if there is one.
struct Measurements {
    Array values, mask;
};

/// What a projector was made from.
struct SystemLayout {
    Geometry geometry;
    Grid grid;
    Supersampling sampling;
};

/// Arrays may live anywhere and are never written; those that are left empty aren't used.
struct Problem {
    std::shared_ptr<const Operator> system;
    /// Line integrals.
    Array data;
    /// Default: zeros, or a constant for mlem and osem.
    Array start;
    /// Voxels where it is 0 keep their starting values.
    Array volumeMask;
    /// Pixels where it is 0 are ignored.
    Array projectionMask;
    /// The grid's, in mm, so that tv smooths alike in every direction.
    Vec3 voxel{1, 1, 1};
    /// The start was not asked for, so a method may leave it out.
    bool startIsGuess = false;
    /// As Region::damping.
    double regionDamping = 0;
    /// A prior then penalizes the difference from this volume.
    Array priorVolume;
    /// Of all ranks. Absent for a stored matrix.
    std::optional<SystemLayout> layout;
    /// The scan that tells the noise, whatever part of it `data` is. Default: `data`.
    Measurements scan;
    /// `data` before the surroundings were taken out of it, if they were.
    Array measured;
};

/// All that a solver carries from one iteration to the next, by name. The names are part of the checkpoint format.
struct SolverState {
    std::map<std::string, Array> volumes, stacks;
    std::map<std::string, double*> numbers;
    /// A checkpoint with no numbers is from another optimizer for the same minimum, and its volume is enough to go on.
    bool volumeSuffices = false;
};

/// Holds the state of an iteration, so 10 + 10 iterations equal 20. If Stopped is thrown, `volume` is the last whole
/// iterate, and the solver can go on with a new Progress.
class Solver {
public:
    virtual ~Solver() = default;

    /// Runs `iterations` more, reporting its fraction and each residual to `progress`. It ends early, and returns true,
    /// once the residual is at most `tolerance` times the norm of the data; a tolerance of 0 never ends it.
    /// With `untilConverged` it also ends once it has `converged`.
    bool run(Index iterations, double tolerance, Progress& progress, bool untilConverged = false);
    /// One pass over all views, reporting its fraction. Returns the norm of Ax - b, over the pixels that count, after
    /// it.
    double iterate(Progress& progress);

    Index iterationsDone() const { return iterationsDone_; }
    /// More iterations would hardly change the volume. Only some solvers can tell.
    virtual bool converged() const { return false; }
    /// The current iterate, wherever the workspace put it. The next iteration may overwrite it or move it elsewhere.
    virtual Array volume() const = 0;
    /// Between whole iterations. To go on from another solver's, write its values into that of a new one with the same
    /// problem and settings, and call `resumeAfter`.
    virtual SolverState state() = 0;
    void resumeAfter(Index iterations) { iterationsDone_ = iterations; }

protected:
    /// The next iterate's residual. `iterationsDone` is the number of steps that have returned.
    virtual double step(Progress& progress) = 0;
    virtual double dataNorm() const = 0;

private:
    Index iterationsDone_ = 0;
};

}  // namespace tomodesk
