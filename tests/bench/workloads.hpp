// The workloads of docs/performance.md.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/core/array.hpp"

namespace tomodesk::bench {

struct Settings {
    std::string device = "auto", precision = "fast";
    Index size = 1024;
    int repeats = 3;
};

struct Measurement {
    double seconds;
    /// Of sampled outputs against float64; for an iteration, of the residual that it reports against a recomputed one.
    double error;
};

struct Workload {
    std::string name;
    std::function<Measurement()> measure;
};

std::vector<Workload> workloads(const Settings& settings);

}  // namespace tomodesk::bench
