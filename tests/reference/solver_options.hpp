// Runs the iterative methods as a job would, with no job.
#pragma once

#include "engine/methods/method.hpp"

namespace tomodesk::reference {

/// By the options' names.
using SolverOptions = std::map<std::string_view, Value>;

inline std::vector<std::string> iterativeNames() {
    std::vector<std::string> names;
    for (const Method& method : methods())
        if (method.iterative) names.emplace_back(method.name);
    return names;
}

/// Leaves out the options that the method doesn't take.
inline std::unique_ptr<Solver> solverFor(std::string_view name, const Problem& problem, const SolverOptions& options,
                                         Progress& progress) {
    Settings settings;
    for (const Option& each : methodNamed(name).options)
        if (options.contains(each.name)) settings.settings[each] = {options.at(each.name), Origin::typed};
    return makeSolver(methodNamed(name), problem, settings, progress);
}

}  // namespace tomodesk::reference
