#pragma once

#include <array>
#include <chrono>

#include "engine/backend/backend.hpp"

namespace tomodesk {

/// Reading and filtering count pixels, the Fourier method pixels and voxels, and the disk bytes; the others count
/// voxels times views.
enum class Work { read, filter, slice, volume, iteration, disk, fourier };

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// How fast a device works: a guess at first, and then what it was last seen to do.
class SpeedModel {
public:
    explicit SpeedModel(const Backend& backend);

    double seconds(Work work, double amount) const { return amount / perSecond_[static_cast<int>(work)]; }
    void record(Work work, double amount, const Stopwatch& watch);

private:
    std::array<double, 7> perSecond_;
};

/// Voxels times views, which may be too many for an Index.
inline double updates(Shape volume, Index views) {
    return static_cast<double>(volume.count()) * views;
}

}  // namespace tomodesk
