#include "engine/methods/method.hpp"

#include <fmt/ranges.h>

namespace tomodesk {

bool Method::takes(const Option& option) const {
    return std::ranges::count(options, OptionId(option)) > 0;
}

const Method& methodNamed(std::string_view name) {
    const auto found = std::ranges::find(methods(), name, &Method::name);
    require(found != methods().end(), "the method is in the registry");
    return *found;
}

void resolveMethod(const Method& method, Settings& job, Index views) {
    if (const auto beam = job.get(keys::beam); beam && std::ranges::count(method.beams, *beam) == 0)
        addError(job, OptionError(keys::algorithm, "{} is for a {} beam alone, and this is a {} beam. Use {}",
                                  method.name, fmt::join(method.beams, " or "), *beam, methods().front().name));
    if (method.resolve != nullptr) method.resolve(job, views);
    if (!method.iterative) return;
    constexpr double mostUnasked = 200;
    job.byDefault(keys::iterations, method.iterative->stopsItself ? mostUnasked : method.iterative->iterations);
    const auto least = job.get(keys::min), most = job.get(keys::max);
    if (least && most && *least > *most)
        addError(job, OptionError(keys::min, "{} is above {} {}", *least, keys::max, *most));
    if (job.has(keys::matrix) && job.as<std::string>(keys::start))
        addError(job, OptionError(keys::start, "fbp needs a geometry, which {} replaces; start from a volume",
                                  keys::matrix));
}

std::vector<OptionId> iterativeOptions(std::initializer_list<OptionId> own) {
    std::vector<OptionId> all{keys::iterations,
                              keys::start,
                              keys::tolerance,
                              keys::volumeMask,
                              keys::projectionMask,
                              keys::matrix,
                              keys::detectorSupersampling,
                              keys::voxelSupersampling};
    all.insert(all.begin() + 1, own);
    return all;
}

bool runsUntilConverged(const Method& method, const Settings& settings) {
    return method.iterative->stopsItself && settings.origin(keys::iterations) == Origin::fallback;
}

double likelyIterations(const Method& method, const Settings& settings) {
    return runsUntilConverged(method, settings) ? method.iterative->iterations : settings.number(keys::iterations);
}

Bounds boundsOf(const Settings& settings) {
    return {static_cast<float>(settings.get(keys::min).value_or(-INFINITY)),
            static_cast<float>(settings.get(keys::max).value_or(INFINITY))};
}

std::unique_ptr<Solver> makeSolver(const Method& method, const Problem& problem, const Settings& settings,
                                   Progress& progress) {
    const auto fits = [](const Array& array, Shape shape) { return !array || array.shape() == shape; };
    const Shape volume = problem.system->volumeShape(), stack = problem.system->stackShape();
    require(problem.data.shape() == stack && fits(problem.projectionMask, stack) && fits(problem.start, volume) &&
                fits(problem.volumeMask, volume),
            "the problem's arrays fit its operator");
    if (method.iterative->takesNegativeEntries || !problem.system->hasNegativeEntries())
        return method.iterative->start(problem, settings, progress);
    std::vector<std::string_view> others;
    for (const Method& other : methods())
        if (other.iterative && other.iterative->takesNegativeEntries) others.push_back(other.name);
    throw OptionError(keys::algorithm, "{} can't take a matrix with negative entries; {} can", method.name,
                      fmt::join(others, " and "));
}

}  // namespace tomodesk
