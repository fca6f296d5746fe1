#include "engine/run/drivers/problem.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/corrections/metal_patch.hpp"
#include "engine/io/matrix_market.hpp"
#include "engine/io/sources.hpp"
#include "engine/job/input/masked_frames.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/methods/iterative/data_term.hpp"
#include "engine/operator/regridding.hpp"
#include "engine/operator/system_matrix.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

/// 1 where another array is 0, and 0 elsewhere. One plane of that may stand for all.
class Negation final : public ReadOnlyStorage {
public:
    static Array of(const Array& values, Index planes) {
        return {std::make_shared<Negation>(values), {values.shape().columns, values.shape().rows, planes}};
    }

    explicit Negation(Array values) : values_(std::move(values)) {}
    bool decodesWholePlanes() const override { return values_.storage().decodesWholePlanes(); }
    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(values_, values_.shape().planes == 1 ? 0 : plane, rows, to);
        for (float& value : std::span(to, rows.size() * values_.shape().columns)) value = value == 0 ? 1 : 0;
    }

private:
    Array values_;
};

/// Null if the option names no file.
Array openOnGrid(const ResolvedJob& job, const Option& name, Progress& progress) {
    const Value* source = job.source(name);
    if (source == nullptr) return {};
    const Volume volume = volumeIn(*source, progress);
    const Grid& grid = job.grid;
    if (volume.grid.size != grid.size)
        throw InputError("{} has {} voxels, but the grid has {}", sourceName(*source), shapeText(volume.grid.size),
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
            fmt::format("{}: the axes of {} point other ways than the grid's. It is laid over the grid voxel by "
                        "voxel, and so mirrored or turned.",
                        name, sourceName(*source)));
    else if (placed && elsewhere)
        progress.warn(
            fmt::format("{}: {} has voxels of {:.6g} mm about ({:.6g}, {:.6g}, {:.6g}), unlike the grid, and "
                        "is laid over it voxel by voxel.",
                        name, sourceName(*source), voxel.x, middle.x, middle.y, middle.z));
    return volume.values;
}

void checkLeavesSome(const Array& mask, const fs::path& file, Progress& progress) {
    for (Index plane = 0; plane < mask.shape().planes; ++plane) {
        if (std::ranges::any_of(mask.planes({plane, plane + 1}).values(), [](float value) { return value != 0; }))
            return;
        progress.checkpoint();
    }
    throw InputError("{} is 0 in all that is in use, which leaves nothing to reconstruct", file.string());
}

/// On the region's larger grid, whose margin holds `outside`, or else the nearest values.
Array loadOnGrid(const ResolvedJob& job, const Option& name, const Region& region, const Operator& system,
                 std::optional<float> outside, Progress& progress) {
    return blaming(name, [&] {
        const Array stored = openOnGrid(job, name, progress);
        if (!stored) return Array();
        const fs::path file = sourceName(*job.find(name));
        if (name == keys::volumeMask) checkLeavesSome(stored, file, progress);
        return loadFinite(regridded(stored, job.grid, region.solved, outside).planes(system.share().planes), file,
                          system.workspace(), progress);
    });
}

/// Null if there is none.
Array storedMask(const OpenedJob& job, Progress& progress) {
    const Value* source = job.resolved.source(keys::projectionMask);
    return source != nullptr ? openProjectionMask(*source, job.source.stored.shape(), progress) : Array();
}

std::shared_ptr<const Operator> systemFor(const ResolvedJob& job, const Workspace& workspace, const Geometry& geometry,
                                          const Grid& grid, const std::shared_ptr<Ranks>& ranks, Progress& progress) {
    const auto file = job.get(keys::matrix);
    if (!file) return makeSharedProjector(workspace, ranks, geometry, grid, supersampling(job));
    if (!ranks->alone()) throw OptionError(keys::matrix, "ranks can't share a matrix; run it without a launcher");
    return blaming(keys::matrix, [&] {
        return makeMatrixOperator(workspace, readMatrixMarket(*file, progress), grid.size, geometry.stackShape());
    });
}

bool weighsMetal(const ResolvedJob& job) {
    return job.learned.metal && job.get(keys::metal) == "auto" && job.iterative() &&
           job.method().iterative->weighsRays && job.parts.empty();
}

bool takesGridLiterally(const ResolvedJob& job) {
    return job.find(keys::matrix) != nullptr || (!job.estimates() && sampleExtent(job) == SampleExtent{});
}

/// The sample fits the detector, and the grid holds all that the detector sees.
bool surelyHoldsSample(const ResolvedJob& job) {
    return sampleExtent(job) == SampleExtent{} && coversFieldOfView(job.geometry, job.grid);
}

/// Takes them out of the data. Their part within the grid is also the best start, since it settles what the rays of the
/// shadow alone leave open.
void addSurroundings(const ResolvedJob& job, const Region& region, const Measurements& measured,
                     const Workspace& workspace, Problem& problem, Progress& progress) {
    progress.beginStage("surroundings");
    // A positive bound may be meant for a region with no air in it.
    const std::optional<double> least = job.get(keys::min) >= 0 ? std::optional(0.0) : std::nullopt;
    const Array coarse = within(progress, 0, 0.7, [&] {
        const bool multiplies = job.method().iterative->multiplies;
        return solveCoarsely(workspace, *region.surroundings, measured, multiplies ? std::nullopt : least, progress);
    });
    const Progress::Part rest(progress, 0.7, 1);
    const Array inside = subtractSurroundings(workspace, region, coarse, problem, progress);
    if (job.has(keys::start)) return;
    Vectors(workspace).mask(inside, problem.volumeMask);
    problem.start = inside;
    problem.startIsGuess = true;
}

}  // namespace

std::shared_ptr<const Operator> makeSystem(const ResolvedJob& job, const Workspace& workspace, const Grid& grid,
                                           Progress& progress) {
    const Grid used = takesGridLiterally(job) ? grid : Region::holding(job.geometry, grid, supersampling(job)).solved;
    return systemFor(job, workspace, job.geometry, used, std::make_shared<Ranks>(), progress);
}

void checkProblemFiles(OpenedJob& job) {
    Progress progress;
    for (const Option& each : job.resolved.method().options)
        if (each.content == Content::volume)
            attempt(job.resolved, each, [&] { openOnGrid(job.resolved, each, progress); });
    attempt(job.resolved, keys::projectionMask, [&] { storedMask(job, progress); });
    std::ranges::copy(progress.warnings(), std::back_inserter(job.resolved.warnings));
}

Array projectionMask(const OpenedJob& job, Progress& progress) {
    return blaming(keys::projectionMask, [&] {
        Array stored = storedMask(job, progress);
        if (!stored) return stored;
        // A binned pixel counts only if all of its parts do.
        const Array blocked =
            framed(Negation::of(stored, job.source.stored.shape().planes), job.source.preparation.framing);
        Array mask = Negation::of(blocked, blocked.shape().planes);
        checkLeavesSome(mask, sourceName(*job.resolved.find(keys::projectionMask)), progress);
        return mask;
    });
}

Region expectedRegion(const ResolvedJob& job) {
    if (takesGridLiterally(job)) return Region::whole(job.geometry, job.grid);
    if (surelyHoldsSample(job)) return Region::holding(job.geometry, job.grid, supersampling(job));
    return Region::within(job.geometry, job.grid, supersampling(job), sampleExtent(job).wide);
}

Region slabRegion(const ResolvedJob& job, Range planes) {
    if (takesGridLiterally(job) || surelyHoldsSample(job))
        return Region::slab(job.geometry, job.grid, supersampling(job), planes);
    const Grid grown = job.grid.slab(planes.grown(Region::priorMargin).within({0, job.grid.size.planes}));
    Region region = Region::within(job.geometry, grown, supersampling(job), sampleExtent(job).wide);
    region.wanted = job.grid.slab(planes);
    return region;
}

Region findRegion(const ResolvedJob& job, const Workspace& workspace, const Measurements& measured,
                  Progress& progress) {
    Region expected = expectedRegion(job);
    const bool plain = !expected.surroundings && expected.solved.size == job.grid.size &&
                       expected.geometry.stackShape() == job.geometry.stackShape();
    if (plain || sampleExtent(job).wide.width > 0 ||
        showsMatterOutside(workspace, job.geometry, measured, job.grid, progress))
        return expected;
    return Region::holding(job.geometry, job.grid, supersampling(job));
}

Problem readProblem(const ResolvedJob& job, const Region& region, const Measurements& measured,
                    const Workspace& workspace, const std::shared_ptr<Ranks>& ranks, Progress& progress) {
    const auto system = systemFor(job, workspace, region.geometry, region.solved, ranks, progress);
    const auto load = [&](const Array& stack) {
        return workspace.adopt(region.shadowIn(stack).rows(system->share().rows), progress);
    };
    Problem problem{.system = system,
                    .start = loadOnGrid(job, keys::start, region, *system, {}, progress),
                    .volumeMask = loadOnGrid(job, keys::volumeMask, region, *system, 1, progress),
                    .projectionMask = measured.mask ? load(measured.mask) : Array(),
                    .voxel = job.grid.voxel,
                    .regionDamping = region.damping,
                    .priorVolume = loadOnGrid(job, keys::priorVolume, region, *system, {}, progress),
                    .scan = measured};
    if (!job.has(keys::matrix)) problem.layout = {region.geometry, region.solved, supersampling(job)};
    if (isComputed(measured.values)) progress.beginStage("read");
    problem.data = load(measured.values);
    if (region.surroundings) addSurroundings(job, region, measured, workspace, problem, progress);
    return problem;
}

void weighMetalRays(const OpenedJob& job, const Region& region, Problem& problem, Progress& progress) {
    // Much less would let the prior wear the metal away.
    constexpr float inShadow = 0.5f;
    if (!weighsMetal(job.resolved)) return;
    const Operator& system = *problem.system;
    const Array all = metalRayWeights(job.source.stored, job.source.preparation, inShadow);
    const Array weights = system.workspace().allocate(system.stackShape());
    system.workspace().copy(region.shadowIn(all).rows(system.share().rows), weights, progress);
    Vectors(system.workspace()).mask(weights, problem.projectionMask);
    problem.projectionMask = weights;
}

Array loadFinite(const Array& stored, const fs::path& file, const Workspace& workspace, Progress& progress) {
    Array values = workspace.adopt(stored, progress);
    if (std::isfinite(workspace.apply(Sum{.magnitudes = true}, {values}))) return values;
    Index count = 0;
    for (Index plane = 0; plane < values.shape().planes; ++plane)
        count += std::ranges::count_if(values.planes({plane, plane + 1}).values(),
                                       [](float value) { return !std::isfinite(value); });
    throw InputError("{}: {} of its values are NaN or infinite", file.string(), workspace.ranks().sum(count));
}

SolverArrays solverArrays(const ResolvedJob& job, const Region& region, int ranks) {
    const Iterative& method = *job.method().iterative;
    const int own = method.volumes + (method.moreVolumes != nullptr ? method.moreVolumes(job, region.damping) : 0);
    // A rank also holds the shadow of its slab, which is taken to be twice its band.
    const int stacks =
        method.stacks + (job.has(keys::projectionMask) || weighsMetal(job) ? 1 : 0) + (ranks > 1 ? 2 : 0);
    return {own + (job.has(keys::start) || region.surroundings ? 1 : 0) + (job.has(keys::volumeMask) ? 1 : 0), stacks,
            1.0 * region.solved.size.bytes() / ranks, 1.0 * region.geometry.stackShape().bytes() / ranks};
}

}  // namespace tomodesk
