// The iterative algorithms. docs/reference/algorithms.md says what each computes.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <map>
#include "engine/operator/operator.hpp"

namespace tomodesk {

/// In which order an iteration visits the subsets of views. A random order is seeded, and new in each iteration.
enum class ViewOrder { scattered, sequential, random };

/// An algorithm, and which of the SolverSettings it honours. All honour every member of a Problem, and a tolerance.
struct SolverTraits {
    std::string_view name;
    int defaultIterations = 0;
    bool bounds = false;      ///< minimum and maximum
    bool relaxation = false;  ///< relaxation
    bool subsets = false;     ///< subsets and viewOrder
    bool damping = false;     ///< damping
    bool tv = false;          ///< tvStrength and tvWeight
};

/// sirt, sart, cgls, mlem, osem, tv and chebyshev.
std::span<const SolverTraits> solverTraits();
/// Throws InputError for an unknown name.
const SolverTraits& solverTraits(std::string_view algorithm);

/// What is not given gets the algorithm's default. `makeSolver` refuses what is given and can't be honoured.
struct SolverSettings {
    std::string algorithm = "sirt";
    /// Per mm.
    std::optional<double> minimum, maximum;
    /// Scales each update: above 0 and below 2.
    std::optional<double> relaxation;
    /// From 1 to the number of views. Subset k holds the views k, k + subsets and so on.
    std::optional<Index> subsets;
    std::optional<ViewOrder> viewOrder;
    /// In mm, at least 0: minimises |Ax - b|^2 + damping^2 |x - start|^2.
    std::optional<double> damping;
    /// Minimises |Ax - b|^2 / 2 + tvStrength tvWeight TV(x). By default the strength is 1 and the weight follows the
    /// data's scale and noise, so the strength is what a user turns.
    std::optional<double> tvStrength, tvWeight;

    bool operator==(const SolverSettings&) const = default;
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
};

/// All that a solver carries from one iteration to the next, by name. The names are part of the checkpoint format.
struct SolverState {
    std::map<std::string, Array> volumes, stacks;
    std::map<std::string, double*> numbers;
};

/// Holds the state of an iteration, so 10 + 10 iterations equal 20. If Stopped is thrown, `volume` is the last whole
/// iterate, and the solver can go on with a new Progress.
class Solver {
public:
    virtual ~Solver() = default;

    /// Runs `iterations` more, reporting its fraction and each residual to `progress`. It ends early, and returns true,
    /// once the residual is at most `tolerance` times the norm of the data; a tolerance of 0 never ends it.
    bool run(Index iterations, double tolerance, Progress& progress);
    /// One pass over all views, reporting its fraction. Returns the norm of Ax - b, over the pixels that count, after
    /// it.
    double iterate(Progress& progress);

    Index iterationsDone() const { return iterationsDone_; }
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

/// Allocates the state and computes the weights, reporting its fraction; that costs about an iteration, or several for
/// tv and chebyshev. Throws InputError for settings that are out of range or that the algorithm can't honour.
std::unique_ptr<Solver> makeSolver(const Problem& problem, const SolverSettings& settings, Progress& progress);

}  // namespace tomodesk
