#include "engine/methods/iterative/ramp_metric.hpp"

#include <algorithm>
#include <numbers>

#include "engine/methods/iterative/region.hpp"
#include "engine/methods/iterative/spectrum.hpp"
#include "engine/methods/iterative/vectors.hpp"

namespace tomodesk {
namespace {

/// The frequency, in cycles per pixel, above which the views no longer overlap and the ramp must level off.
double kneeOf(const Problem& problem) {
    constexpr double least = 0.015, most = 0.2, share = 0.8;
    const Shape stack = problem.system->share().wholeStack;
    auto views = static_cast<double>(stack.planes), pixels = static_cast<double>(stack.columns);
    if (const auto& layout = problem.layout) {
        const Grid& grid = layout->grid;
        views = viewsPerVoxel(layout->geometry);
        pixels = std::max(grid.size.columns * grid.voxel.x, grid.size.rows * grid.voxel.y) /
                 DetectorAtAxis(layout->geometry).width;
    }
    return std::min(most, least + share * views / (std::numbers::pi * pixels));
}

/// Its gain is about plateau (1 - exp(-f / knee)), whose kernel is a Lorentzian. Each link stands for the distances
/// around its stride. The strides have no common factor, which would leave some frequencies without gain.
AddRampFiltered rampFilter(Index columns, double knee) {
    // The product of the largest gain and 1 / fullWeight must stay below 2.
    constexpr double plateau = 0.5, fullWeight = 2.0 / 3, atZero = 0.15;
    const double longest = 0.7 * columns, width = 1 / (2 * std::numbers::pi * knee);
    const double growth = std::max(1.32, std::pow(longest, 1.0 / (AddRampFiltered::mostLinks - 1)));
    AddRampFiltered filter{.diagonal = static_cast<float>(plateau * std::min(atZero / (knee * columns), 0.3)),
                           .fullWeight = static_cast<float>(fullWeight)};
    double stride = 1;
    while (stride < longest && filter.links < AddRampFiltered::mostLinks) {
        filter.strides[filter.links++] = static_cast<int>(std::lround(stride));
        stride = std::max(stride * growth, std::round(stride) + 1);
    }
    double from = 0.5;
    for (int link = 0; link < filter.links; ++link) {
        const double to = link + 1 < filter.links ? 0.5 * (filter.strides[link] + filter.strides[link + 1]) : columns;
        filter.gains[link] =
            static_cast<float>(plateau * (std::atan(to / width) - std::atan(from / width)) / std::numbers::pi);
        from = to;
    }
    return filter;
}

/// The projector with a few tall planes and as many times taller rows. The largest eigenvalue belongs to a volume that
/// hardly varies along z, and for those A'A stays the same. Null if that would not hold, or save nothing.
std::unique_ptr<Operator> flattened(const Problem& problem) {
    constexpr Index fewest = 4;
    constexpr double steepestRow = 0.2, steepestRay = 0.87;
    if (!problem.layout) return {};
    const auto& [scan, grid, sampling] = *problem.layout;
    const Index factor = std::min(scan.rows, grid.size.planes) / fewest;
    const auto suits = [&](const View& view) {
        const PixelRay ray(scan, view, 0.5 * (scan.columns - 1), 0.5 * (scan.rows - 1));
        return std::abs(unit(view.u).z) < steepestRow && std::abs(unit(ray.direction).z) < steepestRay;
    };
    if (factor < 2 || !std::ranges::all_of(scan.views, suits)) return {};
    const Index rows = scan.rows / factor;
    const Geometry geometry = withRowsAt(scan, 0.5 * (scan.rows - 1 - (rows - 1) * factor), factor, rows);
    const Grid coarse = Grid::centred({grid.size.columns, grid.size.rows, ceilDiv(grid.size.planes, factor)},
                                      {grid.voxel.x, grid.voxel.y, grid.voxel.z * factor}, grid.middle());
    const Workspace alone = problem.system->workspace().across(std::make_shared<Ranks>());
    return makeProjector(alone.withProjector(ProjectorKind::Direct), geometry, coarse, sampling);
}

}  // namespace

RampMetric rampMetric(const Problem& problem, Progress& progress) {
    constexpr int lanczosSteps = 6;
    const AddRampFiltered filter = rampFilter(problem.system->stackShape().columns, kneeOf(problem));
    const std::unique_ptr<Operator> small = flattened(problem);
    const Operator& system = small ? *small : *problem.system;
    const Vectors vectors(system.workspace());
    const Array filtered = vectors.allocate(system.stackShape());
    AddRampFiltered unweighted = filter;
    unweighted.fullWeight = 0;
    const auto weigh = [&](const Array& stack) {
        vectors.fill(filtered, 0);
        vectors.apply(unweighted, {filtered, stack, stack});
        return Array(filtered);
    };
    const double largest = estimateSpectrum(system, {}, weigh, lanczosSteps, progress).largest;
    // Ranks on different devices must still take the same step.
    return {filter, problem.system->workspace().ranks().gather(largest).front()};
}

}  // namespace tomodesk
