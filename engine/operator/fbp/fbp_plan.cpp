#include "engine/operator/fbp/fbp_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/angles.hpp"
#include "engine/operator/fbp/filter_response.hpp"
#include "engine/operator/fbp/helix.hpp"
#include "engine/operator/fbp/tiers.hpp"
#include "engine/operator/fbp/upright_detector.hpp"
#include "engine/operator/fbp/view_weights.hpp"
#include "engine/operator/keys.hpp"

namespace tomodesk {
namespace {

/// Of the widest cylinder about the axis that the columns of every view cover.
double coveredRadius(const Geometry& upright) {
    double radius = INFINITY;
    for (const View& view : upright.views)
        for (const double column : {-0.5, upright.columns - 0.5}) {
            const Vec3 edge = upright.pixelPosition(view, column, 0.5 * (upright.rows - 1));
            const Vec3 ray = upright.beam == Beam::parallel ? view.source : edge - view.source;
            radius = std::min(radius, std::abs(cross(edge, ray).z) / std::hypot(ray.x, ray.y));
        }
    return radius;
}

/// The z at which a row of the first view crosses the axis.
double heightOfRow(const Geometry& geometry, const DetectorAtAxis& detector, double row) {
    return PixelRay(geometry, geometry.views.front(), detector.axis, row).nearest().z;
}

/// Gives each slice a row of its own, which is the mean of those that it covers.
void averageOverSlices(const LargeVoxels& voxels, Reshaping& reshaping) {
    const Geometry& geometry = reshaping.geometry();
    if (voxels.height == 0 || geometry.rows == 1) return;
    const DetectorAtAxis detector(geometry);
    // Where the rows run along the axis, bins of columns and the interpolation between them spread as a voxel does.
    if (const Index bin = std::llround(voxels.height / detector.width / std::sqrt(3));
        std::abs(unit(geometry.views.front().u).z) > 0.9 && bin > 1)
        reshaping.binColumns(std::min(bin, geometry.columns));
    if (!detector.steady) return;
    const double upright = std::abs(unit(geometry.views.front().v).z);
    const double covered =
        std::hypot(voxels.height * upright, voxels.width * std::sqrt(std::max(1 - upright * upright, 0.0))) /
        detector.height;
    AverageRows rows{.step = covered, .span = covered};
    if (!rowsAreSlices(geometry)) {
        // Voxels fall between these rows, so there are more of them, and the interpolation does a part of the
        // averaging.
        rows.step = std::max(covered / 3, 1.0);
        rows.span = std::sqrt(std::max(covered * covered - 2 * rows.step * rows.step, 0.0));
    }
    if (rows.span < 1.001) return;
    const double top = heightOfRow(geometry, detector, 0), rise = heightOfRow(geometry, detector, 1) - top;
    rows.first = wrapped((voxels.level - top) / rise + 0.5, rows.step) - 0.5;
    auto count = static_cast<Index>(std::floor((geometry.rows - 0.5 - rows.first) / rows.step)) + 1;
    if (count < 1) {
        rows.first = 0.5 * (geometry.rows - 1);
        count = 1;
    }
    reshaping.averageRows(rows, count);
}

/// The rows on which these heights of the field of view fall in some views, at most `most` beyond the detector.
Range rowsAt(Heights heights, double radius, const Geometry& upright, const Orbit& orbit, std::span<const Index> views,
             Index most) {
    Range rows{0, upright.rows};
    for (const Index view : views) {
        const Station& station = orbit.stations[view];
        const Grid section{{2, 1, 2},
                           {2 * radius, 1, heights.length()},
                           station.toSource * -radius + Vec3{0, 0, heights.low},
                           {station.toSource, station.across, Vec3{0, 0, 1}}};
        const Geometry taller = upright.withViews({view, view + 1}).withRows(Range{0, upright.rows}.grown(most));
        if (const Range needed = rowsUnder(taller, section, 0).shifted(-most); !needed.empty())
            rows = {std::min(rows.begin, needed.begin), std::max(rows.end, needed.end)};
    }
    return rows;
}

/// Adds the rows on which the end slices of the field of view fall in any view. They are read as the outermost ones.
void addRowsForEndSlices(const Geometry& measured, const Orbit& orbit, const SampleExtent& extent, Geometry& upright) {
    if (!extent.goesOnAbove && !extent.goesOnBelow) return;
    const DetectorAtAxis detector(measured);
    if (!detector.steady) return;
    const Heights seen{heightOfRow(measured, detector, measured.rows - 0.5), heightOfRow(measured, detector, -0.5)};
    const Range rows = rowsAt(seen, fieldRadius(detector), upright, orbit, someViews(upright.viewCount(), 16),
                              std::max(upright.rows, upright.columns / 2));
    upright = upright.withRows({extent.goesOnAbove ? rows.begin : 0, extent.goesOnBelow ? rows.end : upright.rows});
}

/// Lets a cone's rows run along the helix's tangent, where FDK errs least. Returns how much longer
/// that makes a step along them.
double followHelix(double rise, const Orbit& orbit, Geometry& upright) {
    if (upright.beam != Beam::cone) return 1;
    const double slope = rise / orbit.stations.front().radius;
    for (View& view : upright.views) view.u.z += slope * length(view.u);
    return std::hypot(1, slope);
}

/// Where a steep helix leaves a tier's rim unseen, the outermost rows stand in.
void addRowsForTier(const Geometry& measured, const Orbit& orbit, Heights heights, Geometry& upright) {
    std::vector<Index> views = someViews(upright.viewCount(), 16);
    views.insert(views.end(), {0, upright.viewCount() - 1});
    const double radius = fieldRadius(DetectorAtAxis(measured));
    const Range rows = rowsAt(heights, radius, upright, orbit, views, 2 * upright.rows);
    const double ofSlope = std::abs(unit(upright.views.front().u).z) * upright.columns / 2;
    upright = upright.withRows(rows.grown(static_cast<Index>(ofSlope) + 1));
}

/// Over how many columns a row must be averaged to give the mean of the voxels, a pixel wide, in a larger one.
double averagedColumns(const Geometry& upright, const LargeVoxels& voxels) {
    if (voxels.width == 0) return 0;
    const double covered = voxels.width / DetectorAtAxis(upright).width;
    return std::sqrt(std::max(covered * covered - 1, 0.0));
}

}  // namespace

FbpPlan planFbp(const Geometry& geometry, const FilterSettings& settings, Progress& progress) {
    checkFilterSettings(settings);
    if (!settings.gains.empty() && std::abs(settings.gains[0] - 1) > 0.02)
        progress.warn(
            fmt::format("The first gain in {} is {}, not 1, so values are not attenuation. The gains multiply the "
                        "ramp, from frequency 0 up, and must not hold the ramp themselves.",
                        keys::filterFile, settings.gains[0]));
    Orbit orbit = orbitOf(geometry);
    const bool moves = orbit.travel > orbit.wobble;
    if (auto joints = settings.joints.empty() && moves ? findJoints(orbit) : settings.joints; !joints.empty())
        return planJoinedScans(geometry, std::move(joints), settings, progress);
    if (moves) return planHelix(geometry, std::move(orbit), settings, progress);
    checkIsCircle(orbit);
    return planTurn(geometry, orbit, settings, nullptr, progress);
}

FbpPlan planTurn(const Geometry& geometry, const Orbit& orbit, const FilterSettings& settings, const Sweep* sweep,
                 Progress& progress) {
    FbpPlan plan{.measured = geometry.stackShape(), .reshaping = Reshaping(geometry)};
    const Geometry& reshaped = plan.reshaping.geometry();
    averageOverSlices(settings.voxels, plan.reshaping);
    Geometry seen = uprightDetector(reshaped, orbit);
    if (settings.edgePadding == 0) plan.reshaping.continueRows(settings.extent.wide);
    plan.upright = reshaped.columns == geometry.columns ? seen : uprightDetector(reshaped, orbit);
    ViewWeights weights = weighViews(seen, plan.upright, orbit, sweep, progress);
    plan.rises = sweep != nullptr;
    double stretch = 1;
    if (plan.rises) {
        stretch = followHelix(sweep->rise, orbit, plan.upright);
        addRowsForTier(geometry, orbit, sweep->heights, plan.upright);
    } else {
        addRowsForEndSlices(geometry, orbit, settings.extent, plan.upright);
    }
    planResampling(reshaped, orbit, plan);
    for (std::size_t view = 0; view < plan.views.size(); ++view)
        plan.views[view].weight *= static_cast<float>(stretch * weights.shares[view]);
    plan.columnWeights = std::move(weights.columns);
    plan.layout.edgePadding = static_cast<int>(std::ceil(settings.edgePadding * geometry.columns));
    plan.layout.fftLength = fftLengthFor(2 * (plan.upright.columns + plan.layout.edgePadding));
    plan.response = filterResponse(settings, plan.layout.fftLength, averagedColumns(plan.upright, settings.voxels));
    if (settings.skipsOutside) plan.radius = coveredRadius(seen);
    plan.fourier = settings.fourier;
    return plan;
}

}  // namespace tomodesk
