#include "engine/job/resolve/sought_geometry.hpp"

#include "engine/geometry/keys.hpp"
#include "engine/geometry/motion.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk {

bool seeksDistance(const Settings& job) {
    return job.has(keys::beadSpacing) || job.as<std::string>(keys::sourceDetector);
}

void startDistances(ResolvedJob& job, const Job& given) {
    constexpr double usualWidths = 2.5;
    const bool beads = job.has(keys::beadSpacing);
    if (!beads && !isAutomatic(given, keys::sourceDetector)) return;
    const double width = job.frames.columns * job.get(keys::pixelSize).value_or(Numbers{1}).front();
    fill(job, keys::sourceDetector, std::max(usualWidths * width, job.get(keys::sourceAxis).value_or(0)));
    if (beads) fill(job, keys::sourceAxis, job.get(keys::sourceDetector).value_or(0) / 2);
}

void applyMotion(ResolvedJob& job) {
    auto& motion = job.learned.motion;
    if (motion && (job.get(keys::motion) != "auto" || motion->size() != job.scanGeometry.views.size())) motion.reset();
    if (!motion) return;
    job.scanGeometry = withMotion(std::move(job.scanGeometry), *motion);
    job.geometry = framed(job.scanGeometry, framing(job));
}

}  // namespace tomodesk
