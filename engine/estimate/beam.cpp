// The kind of beam that vectors describe.
#include <algorithm>

#include "engine/estimate/estimator.hpp"

namespace tomodesk {
namespace {

bool restsOn(const Option& option) {
    return option.step == Step::geometry;
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    return job.estimates() && job.has(keys::vectors) && job.settings.at(keys::beam).origin == Origin::fallback;
}

/// A direction is about 1 long. A source lies outside the field of view, and across it from the detector.
Estimation estimate(const Inquiry& inquiry, Progress& /*progress*/) {
    const Geometry& geometry = inquiry.opened.resolved.scanGeometry;
    const auto isSource = [&](const View& view) {
        const Vec3 normal = unit(cross(view.u, view.v));
        const double toAxis = dot(view.source, normal), toDetector = dot(view.source - view.middle, normal);
        return std::abs(length(view.source) - 1) > 0.01 && toDetector / toAxis > 0.999 &&
               std::abs(toDetector) > 0.5 * geometry.columns * length(view.u);
    };
    if (!std::ranges::all_of(geometry.views, isSource)) return {};
    return {{{keys::beam, std::string("cone"), {}, "the first three numbers of each projection place a source"}}};
}

}  // namespace

const Estimator estimator::beam{.applies = applies, .restsOn = restsOn, .estimate = estimate};

}  // namespace tomodesk
