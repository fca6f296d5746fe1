#include "engine/job/resolve/engine_settings.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/methods/analytic/fastest.hpp"

namespace tomodesk {
namespace {

/// Nothing for voxels no larger than pixels, so that moving such a grid leaves the filtered rows as they are.
LargeVoxels largeVoxels(const ResolvedJob& job) {
    constexpr double larger = 1.01;
    if (!job.estimates() || job.geometry.views.empty()) return {};
    const DetectorAtAxis pixel(job.geometry);
    const Vec3 voxel = job.grid.voxel;
    const double width = std::min(voxel.x, voxel.y);
    const bool tall = voxel.z > larger * pixel.height;
    return {width > larger * pixel.width ? width : 0, tall ? voxel.z : 0, tall ? job.grid.origin.z : 0};
}

}  // namespace

Framing wholeFrames(const ResolvedJob& job) {
    return {.rotation = std::stoi(job.get(keys::rotateImages).value_or("0")),
            .mirrored = job.get(keys::mirrorImages) == "on"};
}

Framing framing(const ResolvedJob& job) {
    const Selection& used = job.selection;
    Framing result = wholeFrames(job);
    if (used.columns.size() != job.frames.columns) result.columns = used.columns;
    if (used.rows.size() != job.frames.rows) result.rows = used.rows;
    if (std::ssize(used.views) != job.frames.planes) result.views = used.views;
    result.bin = used.bin;
    return result;
}

SampleExtent sampleExtent(const ResolvedJob& job) {
    const std::string overhang = job.get(keys::sampleOverhang).value_or("none");
    return {{job.get(keys::sampleWidth).value_or(0), job.get(keys::outerAttenuation).value_or(0)},
            overhang == "top" || overhang == "both",
            overhang == "bottom" || overhang == "both"};
}

const Analytic& analyticOf(const ResolvedJob& job) {
    const Method& usual = methods().front();
    if (job.iterative()) return *usual.analytic;
    const bool free = &job.method() == &usual && job.get(keys::projector) == "auto" &&
                      precision(job) == Precision::fast && job.parts.empty();
    return free ? fastestFbp(job.geometry, job.grid) : *job.method().analytic;
}

FilterSettings filterSettings(const ResolvedJob& job) {
    FilterSettings settings = analyticOf(job).filter(job);
    settings.extent = sampleExtent(job);
    settings.voxels = largeVoxels(job);
    Index views = 0;
    for (const JoinedScan& part : job.parts) {
        if (views > 0) settings.joints.push_back(views);
        views += part.job->geometry.viewCount();
    }
    return settings;
}

Supersampling supersampling(const ResolvedJob& job) {
    return {.detector = static_cast<int>(job.get(keys::detectorSupersampling).value_or(1)),
            .voxel = static_cast<int>(job.get(keys::voxelSupersampling).value_or(1))};
}

Precision precision(const ResolvedJob& job) {
    return job.choice(keys::precision) == "exact" ? Precision::exact : Precision::fast;
}

ProjectorKind projectorKind(const ResolvedJob& job) {
    const std::string kind = job.get(keys::projector).value_or("direct");
    const Iterative method = job.method().iterative.value_or(Iterative{});
    if (kind == "layered" && method.multiplies)
        throw OptionError(keys::projector, "layered has small negative weights, which {} can't take",
                          job.method().name);
    if (kind == "layered") return ProjectorKind::Layered;
    // A subset has too few views in each group to gain.
    return kind == "auto" && !method.multiplies && !method.visitsSubsets ? ProjectorKind::Auto : ProjectorKind::Direct;
}

void checkMemory(const Option& name, std::string_view what, double bytes, Index available) {
    if (bytes > available)
        throw OptionError(name, "{} takes {} of memory, but {} is available", what, byteCountText(bytes),
                          byteCountText(available));
}

}  // namespace tomodesk
