#include "engine/job/problem.hpp"

#include <algorithm>

#include "engine/io/matrix_market.hpp"
#include "engine/io/volume.hpp"
#include "engine/job/engine_settings.hpp"
#include "engine/job/resolve.hpp"
#include "engine/job/words.hpp"
#include "engine/operator/system_matrix.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

std::span<float> floatsOf(const Array& loaded) {
    return {loaded.block().data, static_cast<std::size_t>(loaded.shape().count())};
}

/// Null if the option names no file.
Array openOnGrid(const ResolvedJob& job, std::string_view name, Progress& progress) {
    const auto file = job.get<fs::path>(name);
    if (!file) return {};
    const Volume volume = openVolume(*file, progress);
    const Grid& grid = job.grid;
    if (volume.grid.size != grid.size)
        throw InputError("{} has {} voxels, but the grid has {}", file->string(), shapeText(volume.grid.size),
                         shapeText(grid.size));
    const Vec3 voxel = volume.grid.voxel, middle = volume.grid.middle();
    const bool elsewhere =
        length(voxel - grid.voxel) > 1e-3 * length(grid.voxel) || length(grid.indexStep(middle - grid.middle())) > 0.25;
    bool turned = false;
    for (int axis = 0; axis < 3; ++axis) turned |= length(volume.grid.axes[axis] - grid.axes[axis]) > 1e-3;
    // Tools that make masks mostly write a spacing of 1.
    const bool placed = volume.voxelStated && (voxel != Vec3{1, 1, 1} || !elsewhere);
    if (placed && turned)
        progress.warn(
            fmt::format("--{}: the axes of {} point other ways than the grid's. It is laid over the grid voxel by "
                        "voxel, and so mirrored or turned.",
                        name, file->string()));
    else if (placed && elsewhere)
        progress.warn(
            fmt::format("--{}: {} has voxels of {:.6g} mm about ({:.6g}, {:.6g}, {:.6g}), unlike the grid, and "
                        "is laid over it voxel by voxel.",
                        name, file->string(), voxel.x, middle.x, middle.y, middle.z));
    return volume.values;
}

void checkLeavesSome(const Array& mask, const fs::path& file) {
    if (std::ranges::all_of(floatsOf(mask), [](float value) { return value == 0; }))
        throw InputError("{} is 0 in all that is in use, which leaves nothing to reconstruct", file.string());
}

Array loadOnGrid(const ResolvedJob& job, std::string_view name, Progress& progress) {
    return blaming(name, [&] {
        const Array stored = openOnGrid(job, name, progress);
        if (!stored) return Array();
        Array values = loadArray(stored, progress);
        checkFinite(values, *job.get<fs::path>(name));
        if (name == "volume-mask") checkLeavesSome(values, *job.get<fs::path>(name));
        return values;
    });
}

/// Shaped like the stored scan, or like one of its frames; null if there is none.
Array openProjectionMask(const OpenedJob& job, Progress& progress) {
    const auto file = job.resolved.get<fs::path>("projection-mask");
    if (!file) return {};
    const Shape stored = job.source.stored.shape();
    const Scan scan = openScan(*file, progress);
    if (scan.frames.shape() == stored) return scan.frames;
    Array mask = openReferenceImages(*file, stored, "--projection-mask", progress);
    if (mask.shape().planes != 1 && mask.shape().planes != stored.planes)
        throw InputError("{} holds {} frames; expected 1, or one for each of the {} views", file->string(),
                         mask.shape().planes, stored.planes);
    return mask;
}

/// A binned pixel counts only if all of its parts do.
Array loadProjectionMask(const OpenedJob& job, Progress& progress) {
    const Array stored = openProjectionMask(job, progress);
    if (!stored) return {};
    const Shape shape = job.source.shape();
    Framing oneFrame = job.source.preparation.framing;
    oneFrame.views.clear();
    Array mask = Array::allocate(shape);
    const Array frame = Array::allocate(stored.planes({0, 1}).shape());
    for (Index view = 0; view < shape.planes; ++view) {
        const Index from = stored.shape().planes == 1 ? 0 : job.resolved.selection.views[view];
        const Array target = mask.planes({view, view + 1});
        if (view > 0 && stored.shape().planes == 1) {
            copyValues(mask.planes({0, 1}), target);
            continue;
        }
        copyValues(stored.planes({from, from + 1}), frame);
        for (float& value : floatsOf(frame)) value = value == 0 ? 1 : 0;
        copyValues(framed(frame, oneFrame), target);
        for (float& value : floatsOf(target)) value = value == 0 ? 1 : 0;
        progress.checkpoint();
    }
    checkLeavesSome(mask, *job.resolved.get<fs::path>("projection-mask"));
    return mask;
}

}  // namespace

std::shared_ptr<const Operator> makeSystem(const ResolvedJob& job, const Workspace& workspace, const Grid& grid,
                                           Progress& progress) {
    const auto file = job.get<fs::path>("matrix");
    if (!file) return makeProjector(workspace, job.geometry, grid, supersampling(job));
    return blaming("matrix", [&] {
        return makeMatrixOperator(workspace, readMatrixMarket(*file, progress), grid.size, job.geometry.stackShape());
    });
}

void checkProblemFiles(OpenedJob& job) {
    Progress progress;
    for (const char* name : {"start", "volume-mask"})
        attempt(job.resolved, name, [&] { openOnGrid(job.resolved, name, progress); });
    attempt(job.resolved, "projection-mask", [&] { openProjectionMask(job, progress); });
    std::ranges::copy(progress.warnings(), std::back_inserter(job.resolved.warnings));
}

Problem readProblem(const OpenedJob& job, const Workspace& workspace, Progress& progress) {
    const ResolvedJob& resolved = job.resolved;
    return {.system = makeSystem(resolved, workspace, resolved.grid, progress),
            .start = loadOnGrid(resolved, "start", progress),
            .volumeMask = loadOnGrid(resolved, "volume-mask", progress),
            .projectionMask = blaming("projection-mask", [&] { return loadProjectionMask(job, progress); }),
            .voxel = resolved.grid.voxel};
}

void checkFinite(const Array& loaded, const fs::path& file) {
    const auto count = std::ranges::count_if(floatsOf(loaded), [](float value) { return !std::isfinite(value); });
    if (count > 0) throw InputError("{}: {} of its values are NaN or infinite", file.string(), count);
}

double solverFloats(const ResolvedJob& job) {
    const std::string algorithm = job.choice("algorithm");
    const int own = algorithm == "tv" ? 7 : algorithm == "sirt" || algorithm == "mlem" ? 3 : 4;
    const int volumes = own + (job.find("start") ? 1 : 0) + (job.find("volume-mask") ? 1 : 0);
    const int stacks = (algorithm == "tv" ? 4 : 3) + (job.find("projection-mask") ? 1 : 0);
    return static_cast<double>(job.grid.size.count()) * volumes +
           static_cast<double>(job.geometry.stackShape().count()) * stacks;
}

}  // namespace tomodesk
