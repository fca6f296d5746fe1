#pragma once

#include <chrono>

#include "engine/methods/method.hpp"

namespace tomodesk {

/// Reading and filtering count pixels, slices voxels times views, and the disk bytes.
constexpr Work reading{"read", 1e8, 4e8, 4}, filtering{"filter", 1e8, 5e9}, slicing{"slice", 3e8, 3e10},
    storing{"disk", 1e9, 1e9, 1};

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// How fast a device works: a guess at first, and then what it was last seen to do.
class SpeedModel {
public:
    explicit SpeedModel(const Backend& backend) : card_(backend.isCard()) {}

    double seconds(const Work& work, double amount) const { return amount / rate(work); }
    void record(const Work& work, double amount, const Stopwatch& watch);

private:
    double rate(const Work& work) const;

    bool card_;
    std::map<std::string_view, double> seen_;
};

}  // namespace tomodesk
