#include "engine/methods/analytic/fastest.hpp"

#include "engine/operator/fbp/gridding_plan.hpp"
#include "engine/operator/fbp/upright_detector.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

bool griddingGains(const Geometry& geometry, const Grid& grid) try {
    // A GPU makes about 530 voxel updates in the time that it takes to grid one voxel or one frequency of a view.
    constexpr double clearGain = 600;
    const auto views = static_cast<double>(geometry.viewCount()), voxels = static_cast<double>(grid.size.planeSize());
    if (geometry.beam != Beam::parallel || views < clearGain) return false;
    const Orbit orbit = orbitOf(geometry);
    if (orbit.travel > orbit.wobble) return false;
    const GriddingLayout layout = GriddingPlan::layoutFor(uprightDetector(geometry, orbit), grid, Precision::fast);
    return voxels * views >= clearGain * (voxels + layout.lastFrequency * views);
} catch (const InputError&) {
    return false;
}

}  // namespace

const Analytic& fastestFbp(const Geometry& geometry, const Grid& grid) {
    return *methodNamed(griddingGains(geometry, grid) ? "fourier" : "fbp").analytic;
}

}  // namespace tomodesk
