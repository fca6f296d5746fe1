#include <numbers>

#include "engine/api/arrays.hpp"
#include "engine/api/geometry_maker.hpp"
#include "engine/api/jobs.hpp"
#include "engine/job/resolve/resolve.hpp"

namespace tomodesk::api {
namespace {

/// States every value, defaults too, so that none is left to a scan's file.
void stateCircular(const ResolvedJob& job, Options& options) {
    for (const auto& [name, setting] : job.settings)
        if (takes(Taker::geometry, option(name))) options[name] = formatValue(option(name), setting.value);
    // In the caller's unit and direction, so that giving either again doesn't apply it twice.
    const double degrees = job.get<std::string>("angle-unit") == "rad" ? 180 / std::numbers::pi : 1;
    const bool reversed = job.get<std::string>("reverse-angles") == "on";
    Numbers angles = job.circular->angles;
    for (double& angle : angles) angle = (reversed ? 0 - angle : angle) / degrees;
    options["angles"] = std::move(angles);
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
        if (takes(Taker::geometry, each)) options[std::string(each.name)] = "default";
    // A circular scan stays one, since only then can its centre be sought, and its grid be checked in full.
    if (job.circular && geometry == job.scanGeometry) {
        stateCircular(job, options);
    } else {
        options["vectors"] = made.vectors_;
        options["beam"] = beamName(geometry.beam);
        if (geometry.detector == DetectorShape::cylindrical) options["detector-shape"] = "cylindrical";
    }
    options["detector"] = Numbers{1.0 * geometry.columns, 1.0 * geometry.rows};
    options["views"] = geometry.viewCount();
    return made;
}

Geometry::Geometry(const Options& options, const Monitor& monitor) {
    run(monitor, [&](Call& call) {
        checkNames(Taker::geometry, options);
        const ResolvedJob job = resolveWithoutScan(makeJob(Command::project, {}, options, call), Command::project);
        call.accept(job);
        *this = GeometryMaker::of(job);
    });
}

}  // namespace tomodesk::api
