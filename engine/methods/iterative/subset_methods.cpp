// The methods that ordered subsets give.
#include "engine/methods/iterative/ordered_subsets.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<double> relaxation{Step::reconstruct, {
    .name = "relaxation", .label = "Relaxation",
    .limits = {.least = 0, .most = 2, .aboveLeast = true, .belowMost = true}, .defaultText = "the algorithm's",
    .help = "Scales each update.", .advanced = true}};
const Key<double> subsets{Step::reconstruct, {
    .name = "subsets", .label = "Subsets", .limits = whole(1, 1e7), .defaultText = "the algorithm's",
    .help = "Into how many interleaved sets the views are split. The volume is updated after each.", .advanced = true}};
const Key<std::string> viewOrder{Step::reconstruct, {
    .name = "view-order", .label = "View order", .type = OptionType::choice,
    .choices = {"scattered", "sequential", "random"}, .fallback = "scattered"s,
    .help = "The order of the subsets. A random order is the same in every run.", .advanced = true}};
// clang-format on
}  // namespace keys

namespace {

/// Each subset costs passes over the whole volume, so that more than these add time and little else.
constexpr Index usualSartSubsets = 64, usualOsemSubsets = 12;

Subsets subsetsOf(const Problem& problem, const Settings& settings, Index usual) {
    const auto order = settings.get(keys::viewOrder);
    return {
        static_cast<Index>(settings.get(keys::subsets).value_or(std::min(usual, problem.system->stackShape().planes))),
        order == "random"       ? ViewOrder::random
        : order == "sequential" ? ViewOrder::sequential
                                : ViewOrder::scattered};
}

template <Index Usual>
std::unique_ptr<Solver> startAdding(const Problem& problem, const Settings& settings, Progress& progress) {
    const Subsets subsets = subsetsOf(problem, settings, Usual);
    // A whole step would leave all the noise of the last subset in the result.
    const double relaxation = settings.get(keys::relaxation).value_or(subsets.count > 1 ? 0.5 : 1);
    return makeSart(problem, subsets, relaxation, boundsOf(settings), progress);
}

template <Index Usual>
std::unique_ptr<Solver> startMultiplying(const Problem& problem, const Settings& settings, Progress& progress) {
    return makeOsem(problem, subsetsOf(problem, settings, Usual), boundsOf(settings), progress);
}

void checkSubsets(Settings& job, Index views) {
    if (views > 0 && job.get(keys::subsets) > views)
        addError(job,
                 OptionError(keys::subsets, "{} is more than the {} views in use", job.number(keys::subsets), views));
}

void checkMultiplying(Settings& job, Index views) {
    checkSubsets(job, views);
    if (const auto most = job.get(keys::max); most && *most <= 0)
        addError(job, OptionError(keys::max, "it is {}, but {} needs it above 0", *most, job.choice(keys::algorithm)));
}

}  // namespace

Method sirtMethod() {
    return {.name = "sirt",
            .options = iterativeOptions({keys::min, keys::max, keys::relaxation}),
            .iterative = {{.iterations = 100, .volumes = 3, .start = startAdding<1>}}};
}

Method sartMethod() {
    return {
        .name = "sart",
        .options = iterativeOptions({keys::min, keys::max, keys::relaxation, keys::subsets, keys::viewOrder}),
        .resolve = checkSubsets,
        .iterative = {{.iterations = 5, .volumes = 4, .visitsSubsets = true, .start = startAdding<usualSartSubsets>}}};
}

Method mlemMethod() {
    return {.name = "mlem",
            .options = iterativeOptions({keys::min, keys::max}),
            .resolve = checkMultiplying,
            .iterative = {{.iterations = 50, .volumes = 3, .multiplies = true, .start = startMultiplying<1>}}};
}

Method osemMethod() {
    return {.name = "osem",
            .options = iterativeOptions({keys::min, keys::max, keys::subsets, keys::viewOrder}),
            .resolve = checkMultiplying,
            .iterative = {{.iterations = 5,
                           .volumes = 4,
                           .multiplies = true,
                           .visitsSubsets = true,
                           .start = startMultiplying<usualOsemSubsets>}}};
}

}  // namespace tomodesk
