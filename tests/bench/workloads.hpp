// The workloads of docs/reference/performance.md.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/base/array.hpp"

namespace tomodesk::bench {

struct Settings {
    std::string device = "auto", precision = "fast";
    Index size = 1024;
    int repeats = 3;
    /// For the files of the large workloads.
    std::string folder = ".";
};

struct Measurement {
    double seconds;
    /// Of sampled outputs against float64; for an iteration, of the residual that it reports against a recomputed one.
    double error;
    double mostError = 1e-3;
    /// Voxels times views, where a rate is of interest.
    double updates = 0;
};

struct Workload {
    std::string name;
    std::function<Measurement()> measure;
};

/// Of `workloads`: turning and filtering a volume.
std::vector<Workload> shapingWorkloads(const Settings& settings);
std::vector<Workload> workloads(const Settings& settings);
/// Of scans that are twice the size, or that pass a limit or a disk. At the default size they take 70 GiB of memory.
std::vector<Workload> largeWorkloads(const Settings& settings);
/// Some of those: scans with motion, a crooked detector or metal, beside a plain one.
std::vector<Workload> mendingWorkloads(const Settings& settings);
/// Others: a helix, and scans at several heights.
std::vector<Workload> seriesWorkloads(const Settings& settings);

}  // namespace tomodesk::bench
