// The reconstruction algorithms. docs/reference/algorithms.md says what each computes.
#pragma once

#include <span>

#include "engine/backend/keys.hpp"
#include "engine/geometry/keys.hpp"
#include "engine/methods/iterative/solver.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/keys.hpp"
#include "engine/options/settings.hpp"

namespace tomodesk {

/// A kind of work, with a first guess at how many units of it are done in a second.
struct Work {
    std::string_view name;
    double perThread = 0, perCard = 0;
    double mostThreads = INFINITY;
};

/// Voxels times views, which may be too many for an Index.
inline double updates(Shape volume, Index views) {
    return static_cast<double>(volume.count()) * views;
}

/// Bytes that a method needs for its smallest piece of work, besides a few planes and views.
struct LeastMemory {
    Index onCard = 0, onCpu = 0;
};

/// Makes the volume slab by slab, and resumes at the first plane that is missing.
struct Analytic {
    FilterSettings (*filter)(const Settings&);
    /// Throws InputError for an orbit that the method can't take.
    FbpPlan (*plan)(const Geometry&, const FilterSettings&, Progress&) = planFbp;
    Work work;
    double (*amountOfWork)(const FbpPlan&, const Grid&);
    /// Throws InputError for a grid that the method can't take.
    LeastMemory (*leastMemory)(const FbpPlan&, const Grid&) = nullptr;
};

/// Takes any geometry, and resumes from its solver's state.
struct Iterative {
    /// The default. A method that `stopsItself` goes on until it has converged, which usually takes so many.
    int iterations = 0;
    bool stopsItself = false;
    /// Unless a start is given, it is offered a smooth FBP, where the scan has one.
    bool likesFbpStart = false;
    /// It takes the projection mask for weights, where the others only choose rays by it.
    bool weighsRays = false;
    /// The arrays that it keeps at its peak, the data included, but not the start and the masks.
    int volumes = 0, stacks = 3;
    /// How many more volumes it keeps with these settings, on a problem with this `regionDamping`.
    int (*moreVolumes)(const Settings&, double regionDamping) = nullptr;
    /// The most arrays of one step that reads neighboring planes.
    int stencilArrays = 0;
    bool takesNegativeEntries = false;
    /// Its updates are factors, so a voxel that starts at 0 stays there.
    bool multiplies = false;
    /// It projects a few views at a time.
    bool visitsSubsets = false;
    /// Allocates the state and computes the weights, reporting its fraction.
    std::unique_ptr<Solver> (*start)(const Problem&, const Settings&, Progress&);
    Work work{"iteration", 5e8, 8e10};
};

struct Method {
    std::string_view name;
    /// For people, if not its name in capitals, and what it is called in cone beam if that differs.
    std::string_view title, coneTitle;
    /// Each of these applies only to the methods that list it.
    std::vector<OptionId> options;
    /// The values of `beam` that it takes.
    std::vector<std::string> beams = {"parallel", "fan", "cone"};
    /// Adds defaults and errors that depend on other options, or on the views in use, which are 0 if unknown.
    void (*resolve)(Settings&, Index views) = nullptr;
    /// One of the two.
    std::optional<Analytic> analytic;
    std::optional<Iterative> iterative;

    bool takes(const Option& option) const;
};

/// In the order of the manual. The first is the default, and makes previews.
std::span<const Method> methods();
const Method& methodNamed(std::string_view name);
/// Adds the method's defaults, and errors for values that don't fit together.
void resolveMethod(const Method& method, Settings& job, Index views);

/// `own` and those that every iterative method takes.
std::vector<OptionId> iterativeOptions(std::initializer_list<OptionId> own = {});
/// The settings leave it to an iterative method when to end.
bool runsUntilConverged(const Method& method, const Settings& settings);
/// How many iterations an iterative method is likely to run.
double likelyIterations(const Method& method, const Settings& settings);
Bounds boundsOf(const Settings& settings);
/// For an iterative method, with settings that have no errors.
std::unique_ptr<Solver> makeSolver(const Method& method, const Problem& problem, const Settings& settings,
                                   Progress& progress);

namespace keys {
extern const Key<std::string> algorithm;
extern const Key<double> iterations, min, max, tolerance, strength, slabSlices;
extern const Key<std::filesystem::path> start, volumeMask, projectionMask, priorVolume;
}  // namespace keys

}  // namespace tomodesk
