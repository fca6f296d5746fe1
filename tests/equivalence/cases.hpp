// Scans and grids that between them reach every path of the kernels.
#pragma once

#include <string>
#include <vector>

#include "engine/operator/fbp/fbp_plan.hpp"
#include "engine/operator/operator.hpp"

namespace tomodesk::reference {

struct Case {
    Geometry geometry;
    Grid grid;
    Supersampling supersampling;
    FilterSettings filter;
};

std::vector<std::string> fbpCases();
std::vector<std::string> projectorCases();
/// One case for each kind of kernel.
std::vector<std::string> mainCases();
/// Small scans of any kind, on any grid, with any supersampling.
std::vector<std::string> randomCases();

Case caseNamed(const std::string& name);

}  // namespace tomodesk::reference
