#include "engine/run/drivers/solver_setup.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/job/options/words.hpp"
#include "engine/methods/iterative/vectors.hpp"
#include "engine/operator/projector_cut.hpp"
#include "engine/run/drivers/problem.hpp"

namespace tomodesk {
namespace {

/// Where a solver keeps its arrays: all on the card if they fit there, and else none.
Workspace solverWorkspace(const OpenedJob& job, const Region& region, const Workspace& workspace, int ranks) {
    const SolverArrays counts = solverArrays(job.resolved, region, ranks);
    // The projections may be there already.
    const double kept = std::min<double>(workspace.budget().onCard->liveBytes(), counts.stackBytes);
    return workspace.fitsOnCard(counts.bytes() - kept) ? workspace : workspace.offCard();
}

/// For a method that likes a smooth FBP as its start, unless the scan has none that is worth starting from.
std::optional<FbpPlan> planOfGuess(const OpenedJob& job, const Problem& problem) {
    if (!job.resolved.method().iterative->likesFbpStart || !problem.layout || problem.projectionMask) return {};
    FbpInput input = FbpInput::of(job);
    input.filter.window = "hann";
    input.filter.skipsOutside = true;
    Progress unheard;
    try {
        return planFbp(input.geometry, input.filter, unheard);
    } catch (const InputError&) {
        return {};
    }
}

IterativeRun solverOf(const RunContext& run, const Workspace& workspace, Region region, Problem problem) {
    const ResolvedJob& resolved = run.job.resolved;
    Progress& progress = run.progress;
    const Share share = problem.system->share();
    const bool allData = problem.data.shape() == problem.scan.values.shape() && !region.surroundings;
    const auto startFrom = [&](const FbpPlan& plan) {
        progress.beginStage("start from fbp");
        const Grid slab = region.solved.slab(share.planes);
        problem.start = workspace.allocate(slab.size);
        filteredBackprojection(workspace, plan, allData ? problem.data : problem.scan.values, slab, problem.start,
                               progress);
    };
    if (resolved.as<std::string>(keys::start)) {
        startFrom(run.plan());
    } else if (const std::optional<FbpPlan> plan = problem.start ? std::nullopt : planOfGuess(run.job, problem)) {
        startFrom(*plan);
        Vectors(workspace).mask(problem.start, problem.volumeMask);
    }
    // The noise is then measured without reading the scan again.
    if (allData) problem.scan = {};
    progress.beginStage("set up");
    weighMetalRays(run.job, region, problem, progress);
    return {blaming(keys::algorithm, [&] { return makeSolver(resolved.method(), problem, resolved, progress); }), share,
            std::move(region)};
}

template <class SetUp>
IterativeRun onCardOrOff(const RunContext& run, const Ranks& ranks, const SetUp& setUp) {
    const Workspace& workspace = run.workspace;
    run.progress.beginStage("set up");
    try {
        return setUp(workspace);
    } catch (const OutOfDeviceMemory&) {
        // Another program has taken the room for pieces, and ranks can't start again one by one.
        if (!ranks.alone() || !workspace.fitsOnCard(0)) throw;
        run.kept.dropProjections();
        return setUp(workspace.withBudget(workspace.budget()).offCard());
    }
}

}  // namespace

IterativeRun startSolver(const RunContext& run, const std::shared_ptr<Ranks>& ranks) {
    const OpenedJob& job = run.job;
    Progress& progress = run.progress;
    const int count = ranks->inJob().count;
    return onCardOrOff(run, *ranks, [&](const Workspace& offered) {
        const Array mask = projectionMask(job, progress);
        const Workspace forReading = solverWorkspace(job, expectedRegion(job.resolved), offered, count);
        const Projections measured = run.projections(forReading, 0);
        Region region = findRegion(job.resolved, forReading, {measured.values, mask}, progress);
        const Workspace workspace = solverWorkspace(job, region, offered, count);
        Problem problem = readProblem(job.resolved, region, {measured.values, mask}, workspace, ranks, progress);
        measured.warnOfDeadPixels(progress);
        // A second copy would only take the solver's room. A small region's isn't one, and the next region needs them.
        const bool small = problem.data.shape().count() < measured.values.shape().count() / 4;
        if (&problem.data.storage() != &measured.values.storage() && !small) run.kept.dropProjections();
        return solverOf(run, workspace, std::move(region), std::move(problem));
    });
}

IterativeRun startSolver(const RunContext& run, const Region& part, const Array& projections) {
    const auto alone = std::make_shared<Ranks>();
    return onCardOrOff(run, *alone, [&](const Workspace& offered) {
        const Workspace workspace = solverWorkspace(run.job, part, offered, 1);
        const Measurements measured{projections, projectionMask(run.job, run.progress)};
        return solverOf(run, workspace, part,
                        readProblem(run.job.resolved, part, measured, workspace, alone, run.progress));
    });
}

double iterationSeconds(const RunContext& run, const Region& region) {
    return run.speedModel.seconds(run.job.resolved.method().iterative->work,
                                  iterationWork(region) / run.workspace.workers().size());
}

double solverSeconds(const RunContext& run, const Region& region) {
    const ResolvedJob& job = run.job.resolved;
    const Index forSetUp = region.surroundings ? 4 : 1;
    return iterationSeconds(run, region) * (likelyIterations(job.method(), job) + forSetUp);
}

double placeSolver(const ResolvedJob& resolved, const Region& region, Placement& arrays,
                   std::vector<std::string>& sentences) {
    const Grid grid = arrays.largestShare(region.solved);
    if (region.surroundings)
        sentences.push_back(
            fmt::format("What the rays cross outside the grid is solved for first, on {} coarse voxels. With its "
                        "margin the grid "
                        "has {} voxels, and its shadow {} pixels.",
                        shapeText(region.surroundings->grid.size), shapeText(region.solved.size),
                        shapeText(region.geometry.stackShape())));
    const SolverArrays counts = solverArrays(resolved, region, arrays.ranks);
    const bool card = arrays.workspace.backend().isCard(), resident = arrays.workspace.fitsOnCard(counts.bytes());
    for (int k = 0; k < std::max(counts.volumes, counts.stacks) && !resident; ++k) {
        if (k < counts.stacks) arrays.add(counts.stackBytes);
        if (k < counts.volumes) arrays.add(counts.volumeBytes);
    }
    const bool held = resident || (!card && arrays.scratch == 0);
    sentences.push_back(fmt::format("{} keeps {} volumes and {} stacks, {} in all, {}.", resolved.method().name,
                                    counts.volumes, counts.stacks, byteCountText(counts.bytes()),
                                    resident              ? "on the GPU"
                                    : arrays.scratch == 0 ? "in memory"
                                    : arrays.host == 0    ? "in scratch files"
                                                          : "in memory and in scratch files"));
    if (!arrays.toFile) arrays.add(resolved.grid.size.bytes());
    const Index room = arrays.remainder().blockBytes();
    if (held) return resident ? counts.bytes() : std::min<double>(room, (counts.volumeBytes + counts.stackBytes) / 4);
    const auto cut = ProjectorCut::backward(arrays.remainder(), region.geometry, grid, false, false);
    sentences.push_back(fmt::format("They pass through the {} in {} of up to {}, {} at a time.",
                                    card ? "GPU" : "memory", counted(cut.slabs.size(), "slab"),
                                    counted(cut.slabs.front().size(), "plane"),
                                    counted(cut.batches.front().size(), "view")));
    return std::min<double>(room, 2 * (grid.slab(cut.slabs.front()).size.bytes() + cut.largestPart.bytes()));
}

}  // namespace tomodesk
