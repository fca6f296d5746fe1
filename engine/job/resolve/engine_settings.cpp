#include "engine/job/resolve/engine_settings.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/job/resolve/given_tables.hpp"
#include "engine/job/resolve/resolve.hpp"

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
    return {.rotation = std::stoi(job.get<std::string>("rotate-images").value_or("0")),
            .mirrored = job.get<std::string>("mirror-images") == "on"};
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
    const std::string overhang = job.get<std::string>("sample-overhang").value_or("none");
    return {{job.get<double>("sample-width").value_or(0), job.get<double>("outer-attenuation").value_or(0)},
            overhang == "top" || overhang == "both",
            overhang == "bottom" || overhang == "both"};
}

FilterSettings filterSettings(const ResolvedJob& job) {
    FilterSettings settings{.extent = sampleExtent(job), .voxels = largeVoxels(job)};
    settings.window = job.get<std::string>("filter").value_or(settings.window);
    settings.cutoff = job.get<double>("filter-cutoff").value_or(settings.cutoff);
    settings.parameter = job.get<double>("filter-parameter");
    settings.edgePadding = job.get<double>("edge-padding").value_or(settings.edgePadding);
    settings.skipsOutside = job.get<std::string>("outside") == "skip";
    settings.fourier = job.get<std::string>("algorithm") == "fourier";
    if (const auto file = job.get<std::filesystem::path>("filter-file")) {
        settings.gains = blaming("filter-file", [&] { return readGains(*file); });
        if (settings.gains.size() < 2)
            throw OptionError("filter-file", "{} holds one gain, and a window needs at least two", file->string());
    }
    return settings;
}

SolverSettings solverSettings(const ResolvedJob& job) {
    SolverSettings settings{.algorithm = job.choice("algorithm"),
                            .minimum = job.get<double>("min"),
                            .maximum = job.get<double>("max"),
                            .relaxation = job.get<double>("relaxation"),
                            .subsets = job.get<double>("subsets"),
                            .damping = job.get<double>("damping"),
                            .tvStrength = job.get<double>("tv-strength")};
    if (const auto order = job.get<std::string>("view-order"))
        settings.viewOrder = order == "random"       ? ViewOrder::random
                             : order == "sequential" ? ViewOrder::sequential
                                                     : ViewOrder::scattered;
    return settings;
}

Supersampling supersampling(const ResolvedJob& job) {
    return {.detector = static_cast<int>(job.get<double>("detector-supersampling").value_or(1)),
            .voxel = static_cast<int>(job.get<double>("voxel-supersampling").value_or(1))};
}

Precision precision(const ResolvedJob& job) {
    return job.choice("precision") == "exact" ? Precision::exact : Precision::fast;
}

void checkMemory(std::string_view name, std::string_view what, double bytes, Index available) {
    if (bytes > available)
        throw OptionError(name, "{} takes {} of memory, but {} is available", what, byteCountText(bytes),
                          byteCountText(available));
}

}  // namespace tomodesk
