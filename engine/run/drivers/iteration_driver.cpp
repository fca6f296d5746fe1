// Runs an Iterative method.
#include "engine/core/host_memory.hpp"
#include "engine/job/options/words.hpp"
#include "engine/methods/iterative/vectors.hpp"
#include "engine/operator/projector_cut.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"
#include "engine/run/drivers/problem.hpp"

namespace tomodesk {
namespace {

Index iterationsOf(const ResolvedJob& job) {
    return static_cast<Index>(job.number(keys::iterations));
}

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

IterativeRun setUp(const RunContext& run, const Workspace& offered, const std::shared_ptr<Ranks>& ranks) {
    const OpenedJob& job = run.job;
    const ResolvedJob& resolved = job.resolved;
    Progress& progress = run.progress;
    const int count = ranks->inJob().count;
    progress.beginStage("set up");
    const Array mask = projectionMask(job, progress);
    const Workspace forReading = solverWorkspace(job, expectedRegion(resolved), offered, count);
    const Projections measured = run.projections(forReading, 0);
    Region region = findRegion(resolved, forReading, {measured.values, mask}, progress);
    const Workspace workspace = solverWorkspace(job, region, offered, count);
    Problem problem = readProblem(resolved, region, {measured.values, mask}, workspace, ranks, progress);
    const Share share = problem.system->share();
    measured.warnOfDeadPixels(progress);
    const bool allData = problem.data.shape() == measured.values.shape() && !region.surroundings;
    // A second copy would only take the solver's room. A small region's isn't one, and the next region needs them.
    const bool small = problem.data.shape().count() < measured.values.shape().count() / 4;
    if (&problem.data.storage() != &measured.values.storage() && !small) run.kept.dropProjections();
    const auto startFrom = [&](const FbpPlan& plan) {
        progress.beginStage("start from fbp");
        const Grid slab = region.solved.slab(share.planes);
        problem.start = workspace.allocate(slab.size);
        filteredBackprojection(workspace, plan, allData ? problem.data : measured.values, slab, problem.start,
                               progress);
    };
    if (resolved.as<std::string>(keys::start)) {
        startFrom(run.plan());
    } else if (const std::optional<FbpPlan> plan = problem.start ? std::nullopt : planOfGuess(job, problem)) {
        startFrom(*plan);
        Vectors(workspace).mask(problem.start, problem.volumeMask);
    }
    progress.beginStage("set up");
    return {blaming(keys::algorithm, [&] { return makeSolver(resolved.method(), problem, resolved, progress); }), share,
            std::move(region)};
}

IterativeRun start(const RunContext& run, const std::shared_ptr<Ranks>& ranks) {
    const Workspace& workspace = run.workspace;
    try {
        return setUp(run, workspace, ranks);
    } catch (const OutOfDeviceMemory&) {
        // Another program has taken the room for pieces, and ranks can't start again one by one.
        if (!ranks->alone() || !workspace.fitsOnCard(0)) throw;
        run.kept.dropProjections();
        return setUp(run, workspace.withBudget(workspace.budget()).offCard(), ranks);
    }
}

class IterationDriver final : public RunDriver {
public:
    void drop() override { latest_.drop(); }

    double seconds(const RunContext& run) override {
        const ResolvedJob& job = run.job.resolved;
        const Region region = expectedRegion(job);
        const double each = run.speedModel.seconds(job.method().iterative->work,
                                                   iterationWork(region) / run.workspace.workers().size());
        // Once a run has ended, what is of use is how long one like it takes.
        const double likely = likelyIterations(job.method(), job);
        if (const IterativeRun* kept = resumable(run.job); kept != nullptr && kept->iterationsLeft(job) > 0)
            return each * std::max(likely - kept->iterationsDone(), 1.0);
        const Index forSetUp = region.surroundings ? 4 : 1;
        return run.kept.readingSeconds(run.job.source, run.speedModel) + each * (likely + forSetUp);
    }

    double place(const RunContext& run, Placement& arrays, std::vector<std::string>& sentences) override {
        const ResolvedJob& resolved = run.job.resolved;
        const Region region = expectedRegion(resolved);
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
        if (!arrays.toFile) arrays.add(counts.volumeBytes);
        const Index room = arrays.remainder().blockBytes();
        if (held)
            return resident ? counts.bytes() : std::min<double>(room, (counts.volumeBytes + counts.stackBytes) / 4);
        const auto cut = ProjectorCut::backward(arrays.remainder(), region.geometry, grid, false, false);
        sentences.push_back(fmt::format("They pass through the {} in {} of up to {}, {} at a time.",
                                        card ? "GPU" : "memory", counted(cut.slabs.size(), "slab"),
                                        counted(cut.slabs.front().size(), "plane"),
                                        counted(cut.batches.front().size(), "view")));
        return std::min<double>(room, 2 * (grid.slab(cut.slabs.front()).size.bytes() + cut.largestPart.bytes()));
    }

    Reconstruction toArray(const RunContext& run, const RunSettings& settings) override {
        if (!resumable(run.job)) latest_.drop();
        std::optional<IterativeRun> passing;
        const auto startAlone = [&] { return start(run, std::make_shared<Ranks>()); };
        IterativeRun& solving =
            run.keeps ? latest_.get(RunKey::of(run.job), run.progress, startAlone) : passing.emplace(startAlone());
        try {
            solving.iterate(run, settings.partial, {});
        } catch (const Stopped&) {
            if (!run.keeps || solving.iterationsDone() == 0) throw;
        } catch (...) {
            latest_.drop();
            throw;
        }
        Reconstruction result = solving.result(run.workspace, settings.volume, !run.keeps);
        result.complete = solving.iterationsLeft(run.job.resolved) == 0;
        return result;
    }

    void toFile(const RunContext& run, Checkpoints& checkpoints, WrittenVolume& written) override {
        IterativeRun solving = start(run, checkpoints.run().ranks);
        checkpoints.restore(solving, run.workspace);
        written.resumed = solving.iterationsDone();
        solving.iterate(run, {}, [&] { checkpoints.noteIteration(solving, run.workspace); });
        written.residuals = solving.residuals();
        run.progress.beginStage("write");
        solving.writeShare(run.workspace, checkpoints.volume(), run.progress);
    }

private:
    /// Null unless the kept run can go on to this job's end.
    const IterativeRun* resumable(const OpenedJob& job) const {
        const IterativeRun* kept = latest_.find(RunKey::of(job));
        return kept != nullptr && kept->iterationsDone() <= iterationsOf(job.resolved) ? kept : nullptr;
    }

    StageCache<RunKey, IterativeRun> latest_;
};

}  // namespace

std::unique_ptr<RunDriver> makeIterationDriver() {
    return std::make_unique<IterationDriver>();
}

}  // namespace tomodesk
