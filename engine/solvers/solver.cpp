#include "engine/solvers/solver.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "engine/core/errors.hpp"
#include "engine/solvers/algorithms.hpp"

namespace tomodesk {
namespace {

constexpr SolverTraits allTraits[] = {
    {.name = "sirt", .defaultIterations = 100, .bounds = true, .relaxation = true},
    {.name = "sart", .defaultIterations = 5, .bounds = true, .relaxation = true, .subsets = true},
    {.name = "cgls", .defaultIterations = 20, .damping = true},
    {.name = "mlem", .defaultIterations = 50, .bounds = true},
    {.name = "osem", .defaultIterations = 5, .bounds = true, .subsets = true},
    {.name = "tv", .defaultIterations = 60, .bounds = true, .tv = true},
    {.name = "chebyshev", .defaultIterations = 30},
};

/// Each subset costs passes over the whole volume, so that more than these add time and little else.
constexpr Index usualSartSubsets = 64, usualOsemSubsets = 12;
constexpr double largest = std::numeric_limits<float>::max();

void refuseUnhonoured(const SolverTraits& traits, const SolverSettings& settings) {
    const auto check = [&](bool given, bool SolverTraits::* honoured, const char* option) {
        if (!given || traits.*honoured) return;
        std::vector<std::string_view> others;
        for (const SolverTraits& other : allTraits)
            if (other.*honoured) others.push_back(other.name);
        throw InputError("--algorithm {} can't honour {}, which is for {}", traits.name, option,
                         fmt::join(others, ", "));
    };
    check(settings.minimum.has_value(), &SolverTraits::bounds, "--min");
    check(settings.maximum.has_value(), &SolverTraits::bounds, "--max");
    check(settings.relaxation.has_value(), &SolverTraits::relaxation, "--relaxation");
    check(settings.subsets.has_value(), &SolverTraits::subsets, "--subsets");
    check(settings.viewOrder.has_value(), &SolverTraits::subsets, "--view-order");
    check(settings.damping.has_value(), &SolverTraits::damping, "--damping");
    check(settings.tvStrength || settings.tvWeight, &SolverTraits::tv, "--tv-strength");
}

void checkRange(const char* option, std::optional<double> value, double least, double most) {
    if (value && !(*value >= least && *value <= most))
        throw InputError("{} is {}, but must be from {:g} to {:g}", option, *value, least, most);
}

void checkRanges(const SolverSettings& settings, Index views) {
    checkRange("--min", settings.minimum, -largest, largest);
    checkRange("--max", settings.maximum, -largest, largest);
    if (settings.minimum && settings.maximum && *settings.minimum > *settings.maximum)
        throw InputError("--min is {}, which is above --max, {}", *settings.minimum, *settings.maximum);
    if (settings.relaxation && !(*settings.relaxation > 0 && *settings.relaxation < 2))
        throw InputError("--relaxation is {}, but must be above 0 and below 2", *settings.relaxation);
    if (settings.subsets && (*settings.subsets < 1 || *settings.subsets > views))
        throw InputError("--subsets is {}, but must be from 1 to the number of views, {}", *settings.subsets, views);
    checkRange("--damping", settings.damping, 0, 1e9);
    checkRange("--tv-strength", settings.tvStrength, 0, 1e9);
    checkRange("the weight of tv", settings.tvWeight, 0, largest);
}

void checkShape(const char* what, const Array& array, Shape right) {
    if (!array || array.shape() == right) return;
    const Shape shape = array.shape();
    throw InputError("{} is {}x{}x{}, but must be {}x{}x{}", what, shape.columns, shape.rows, shape.planes,
                     right.columns, right.rows, right.planes);
}

}  // namespace

std::span<const SolverTraits> solverTraits() {
    return allTraits;
}

const SolverTraits& solverTraits(std::string_view algorithm) {
    const auto* found = std::ranges::find(allTraits, algorithm, &SolverTraits::name);
    if (found == std::end(allTraits)) throw InputError("--algorithm {} is not an iterative algorithm", algorithm);
    return *found;
}

double Solver::iterate(Progress& progress) {
    progress.checkpoint();
    const double residual = step(progress);
    ++iterationsDone_;
    if (!std::isfinite(residual))
        throw InputError("iteration {} overflowed float32: check the scale of the data and the geometry",
                         iterationsDone_);
    return residual;
}

bool Solver::run(Index iterations, double tolerance, Progress& progress) {
    const auto count = static_cast<double>(iterations);
    for (Index k = 0; k < iterations; ++k) {
        const Progress::Part part(progress, k / count, (k + 1) / count);
        const double residual = iterate(progress);
        progress.addResidual(residual);
        if (tolerance > 0 && residual <= tolerance * dataNorm()) return true;
    }
    return false;
}

std::unique_ptr<Solver> makeSolver(const Problem& problem, const SolverSettings& settings, Progress& progress) {
    require(problem.system && problem.data, "the problem has an operator and data");
    const std::string_view name = settings.algorithm;
    const Shape volume = problem.system->volumeShape(), stack = problem.system->stackShape();
    refuseUnhonoured(solverTraits(name), settings);
    checkRanges(settings, stack.planes);
    checkShape("the stack of projections", problem.data, stack);
    checkShape("the projection mask", problem.projectionMask, stack);
    checkShape("the starting volume", problem.start, volume);
    checkShape("the volume mask", problem.volumeMask, volume);
    if (name != "cgls" && name != "tv" && problem.system->hasNegativeEntries())
        throw InputError("--algorithm {} can't take a matrix with negative entries; cgls and tv can", name);

    const auto subsets = [&](Index usual) { return settings.subsets.value_or(std::min(usual, stack.planes)); };
    if (name == "sirt") return makeSart(problem, settings, 1, progress);
    if (name == "sart") return makeSart(problem, settings, subsets(usualSartSubsets), progress);
    if (name == "mlem") return makeOsem(problem, settings, 1, progress);
    if (name == "osem") return makeOsem(problem, settings, subsets(usualOsemSubsets), progress);
    if (name == "cgls") return makeCgls(problem, settings, progress);
    if (name == "tv") return makeTv(problem, settings, progress);
    return makeChebyshev(problem, progress);
}

}  // namespace tomodesk
