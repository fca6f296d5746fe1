#include "engine/operator/fbp_plan.hpp"

#include <fmt/format.h>

#include "engine/operator/filter_response.hpp"
#include "engine/operator/upright_detector.hpp"
#include "engine/operator/view_weights.hpp"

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

}  // namespace

FbpPlan planFbp(const Geometry& geometry, const FilterSettings& settings, Progress& progress) {
    checkFilterSettings(settings);
    if (!settings.gains.empty() && std::abs(settings.gains[0] - 1) > 0.02)
        progress.warn(fmt::format(
            "The first gain in --filter-file is {}, not 1, so values are not attenuation. The gains multiply the ramp, "
            "from frequency 0 up, and must not hold the ramp themselves.",
            settings.gains[0]));
    const Orbit orbit = orbitOf(geometry);
    FbpPlan plan{geometry.stackShape(), uprightDetector(geometry, orbit)};
    ViewWeights weights = weighViews(plan.upright, orbit, progress);
    planResampling(geometry, orbit, plan);
    for (std::size_t view = 0; view < plan.views.size(); ++view)
        plan.views[view].weight *= static_cast<float>(weights.shares[view]);
    plan.columnWeights = std::move(weights.columns);
    plan.layout.edgePadding = static_cast<int>(std::ceil(settings.edgePadding * geometry.columns));
    plan.layout.fftLength = fftLengthFor(2 * (plan.upright.columns + plan.layout.edgePadding));
    plan.response = filterResponse(settings, plan.layout.fftLength);
    if (settings.skipsOutside) plan.radius = coveredRadius(plan.upright);
    plan.fourier = settings.fourier;
    return plan;
}

}  // namespace tomodesk
