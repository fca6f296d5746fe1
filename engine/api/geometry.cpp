#include <numbers>

#include "engine/api/arrays.hpp"
#include "engine/api/geometry_maker.hpp"
#include "engine/api/jobs.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk::api {
namespace {

Value& entry(Options& options, const Option& option) {
    return options[std::string(option.name)];
}

/// States every value, defaults too, so that none is left to a scan's file.
void stateCircular(const ResolvedJob& job, Options& options) {
    for (const auto& [name, setting] : job.settings)
        if (takes(Taker::geometry, name) && !isSource(&setting.value))
            entry(options, name) = formatValue(name, setting.value);
    // In the caller's unit and direction, so that giving either again doesn't apply it twice.
    const double degrees = job.get(keys::angleUnit) == "rad" ? 180 / std::numbers::pi : 1;
    const bool reversed = job.get(keys::reverseAngles) == "on";
    Numbers angles = job.circular->angles;
    for (double& angle : angles) angle = (reversed ? 0 - angle : angle) / degrees;
    entry(options, keys::angles) = std::move(angles);
}

}  // namespace

Geometry GeometryMaker::of(const ResolvedJob& job) {
    const tomodesk::Geometry& geometry = job.geometry;
    Geometry made;
    made.shape_ = publicShape(geometry.stackShape());
    for (const View& view : geometry.views)
        for (const Vec3 vector : {view.source, view.middle, view.u, view.v})
            made.vectors_.insert(made.vectors_.end(), {vector.x, vector.y, vector.z});

    Options& options = made.options_;
    for (const Option& each : optionTable())
        if (takes(Taker::geometry, each)) entry(options, each) = "default";
    // A circular scan stays one, since only then can its center be sought, and its grid be checked in full.
    if (job.circular && geometry == job.scanGeometry && !job.learned.motion) {
        stateCircular(job, options);
    } else {
        entry(options, keys::vectors) = made.vectors_;
        entry(options, keys::beam) = beamName(geometry.beam);
        if (geometry.detector == DetectorShape::cylindrical) entry(options, keys::detectorShape) = "cylindrical";
    }
    entry(options, keys::detector) = Numbers{1.0 * geometry.columns, 1.0 * geometry.rows};
    entry(options, keys::views) = geometry.viewCount();
    return made;
}

Geometry::Geometry(const Options& options, const Monitor& monitor) {
    run(monitor, [&](Progress& progress) {
        Job given;
        layOver(given, Taker::geometry, options, progress);
        const ResolvedJob job = resolveWithoutScan(given, Command::project);
        accept(job, progress);
        *this = GeometryMaker::of(job);
    });
}

}  // namespace tomodesk::api
