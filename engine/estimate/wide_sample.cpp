#include "engine/estimate/wide_sample.hpp"

#include <algorithm>

#include "engine/align/golden_section.hpp"
#include "engine/backend/devices.hpp"
#include "engine/core/quantile.hpp"
#include "engine/geometry/circular_scan.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "engine/operator/fbp/view_weights.hpp"

namespace tomodesk {
namespace {

/// Each row of the sinograms is taken for a slice of its own, which FBP can reconstruct whatever the trajectory.
Geometry flattened(const Geometry& geometry, const DetectorAtAxis& detector, const align::ReducedViews& sinograms) {
    const align::Spacing& columns = sinograms.layout.columns;
    CircularScan scan{.detector = geometry.detector,
                      .columns = columns.count,
                      .rows = sinograms.layout.rows.count,
                      .pixelWidth = detector.width * columns.step,
                      .center = std::clamp((detector.axis - columns.first) / columns.step, 0.0, columns.count - 1.0)};
    if (geometry.beam != Beam::parallel) {
        scan.beam = Beam::fan;
        scan.sourceAxis = scan.sourceDetector = detector.sourceRadius;
    }
    for (const Index number : align::evenlySpread(geometry.viewCount(), std::ssize(sinograms.images))) {
        const View& view = geometry.views[number];
        const double sense = std::copysign(1.0, cross(view.source, view.u).z);
        scan.angles.push_back(sense * std::atan2(view.source.x, -view.source.y) / align::degree);
    }
    return scan.geometry();
}

/// The total variation within the circle that fills the slices. Edges and inclusions add the same to it whatever the
/// extrapolation. Air below zero counts too, since nothing else bounds the extrapolation of a hollow sample.
double unevenness(const Array& slices) {
    const std::vector<float> values = slices.values();
    const Index side = slices.shape().columns;
    std::vector<float> inside{0};
    double variation = 0;
    for (Index k = 0; k < std::ssize(values); ++k) {
        const Index x = 2 * (k % side + 1) - side, y = 2 * (k / side % side + 1) - side;
        if (x * x + y * y >= (side - 1) * (side - 1)) continue;
        variation += std::abs(values[k + 1] - values[k]) + std::abs(values[k + side] - values[k]);
        inside.push_back(values[k]);
    }
    return variation / inside.size() - std::min(median(inside), 0.f);
}

}  // namespace

WideSample fitWideSample(const Geometry& geometry, const align::ReducedViews& sinograms, std::span<const CutEnd> ends,
                         Progress& progress) {
    // How far the sample may reach past the highest end, in units of that end's distance from the axis.
    constexpr double leastReach = 0.003, mostReach = 4, tolerance = 0.04, judgedShare = 0.95;
    const DetectorAtAxis detector(geometry);
    const CutEnd highest = std::ranges::max(ends, {}, &CutEnd::value);
    const double field = std::ranges::max(ends, {}, &CutEnd::radius).radius;
    const auto sampleAt = [&](double logReach) {
        // The square of a round sample's line integral falls by 4 m^2 times that of the distance from the axis.
        const double fall = std::pow(highest.value / field, 2) / (std::pow(1 + std::exp(logReach), 2) - 1);
        double radius = 0;
        for (const CutEnd& end : ends) radius = std::max(radius, std::hypot(end.radius, end.value / std::sqrt(fall)));
        return WideSample{2 * continuedRadius(detector, {2 * radius}), std::sqrt(fall) / 2};
    };

    const Geometry flat = flattened(geometry, detector, sinograms);
    std::vector<float> values;
    for (const align::Image& image : sinograms.images) std::ranges::copy(image.values, std::back_inserter(values));
    std::ranges::replace_if(values, [](float value) { return !std::isfinite(value); }, 0.f);
    const Array integrals = Array::allocate(flat.stackShape());
    integrals.write(values.data());

    const DetectorAtAxis coarse(flat);
    const auto [near, far] = std::minmax({coarse.radiusAt(0), coarse.radiusAt(flat.columns - 1.0)});
    const double voxel = 2 * judgedShare * (isOffsetDetector(flat) ? far : std::max(near, far / 4)) / flat.columns;
    const Grid grid = Grid::centred({flat.columns, flat.columns, flat.rows}, {voxel, voxel, 1});
    const Array slices = Array::allocate(grid.size);
    const Workspace workspace(openBackend("cpu"), Precision::exact, Index{32} << 20);
    const Progress::Part unmeasured(progress, 0, 0);
    return sampleAt(align::goldenSection(std::log(leastReach), std::log(mostReach), tolerance, [&](double logReach) {
        const FbpPlan plan = planFbp(flat, {.window = "hann", .extent = {sampleAt(logReach)}}, progress);
        filteredBackprojection(workspace, plan, integrals, grid, slices, progress);
        return unevenness(slices);
    }));
}

}  // namespace tomodesk
