// Runs an Analytic method.
#include "engine/operator/fbp/fbp_cut.hpp"
#include "engine/operator/fbp/tiers.hpp"
#include "engine/run/checkpoints/checkpoints.hpp"

namespace tomodesk {
namespace {

/// The finished planes in an array of their own, since the earlier one was handed out and must not change.
Array resumedVolume(const Reconstruction& earlier, const Workspace& workspace) {
    Array volume = workspace.offCard().allocate(earlier.grid.size);
    workspace.copy(earlier.volume.planes(earlier.planes), volume.planes(earlier.planes));
    return volume;
}

/// Computes the planes that `result` lacks, and tells `partial` of them. If it throws, `result` still says which are
/// finished.
void finish(Reconstruction& result, const FbpPlan& plan, const Array& projections, const RunContext& run,
            const std::function<void(const Reconstruction&)>& partial) {
    const Range left{result.planes.end, result.grid.size.planes};
    const Grid slab = result.grid.slab(left);
    std::function<void(Range)> finished;
    if (partial)
        finished = [&](Range planes) {
            result.planes.end = left.begin + planes.end;
            partial(result);
        };
    run.progress.beginStage("reconstruct");
    const Stopwatch watch;
    if (!left.empty())
        filteredBackprojection(run.workspace, plan, projections, slab, result.volume.planes(left), run.progress,
                               finished);
    const Analytic& method = *run.job.resolved.method().analytic;
    run.speedModel.record(method.work, method.amountOfWork(plan, result.grid) * left.size() / result.grid.size.planes,
                          watch);
    result.planes.end = left.end;
    result.complete = true;
}

/// Returns the plan of the thickest tier, and leaves `grid` with its planes.
FbpPlan placeTiers(const Tiers& tiers, Grid& grid, Placement& arrays, std::vector<std::string>& sentences) {
    Index thickest = 0, used = 0, views = 0, shared = 0;
    for (Index tier = 0; tier < tiers.count(); ++tier) {
        const Range planes = tiers.indicesOf(tier, grid);
        if (planes.empty()) continue;
        if (planes.size() > tiers.indicesOf(thickest, grid).size()) thickest = tier;
        if (tier > 0) shared = std::max(shared, planes.within(tiers.indicesOf(tier - 1, grid)).size());
        views = std::max(views, tiers.list[tier].views.size());
        ++used;
    }
    arrays.add(2.0 * grid.slab({0, shared}).size.bytes());
    sentences.push_back(fmt::format("The volume has {} along the axis, each from up to {}.", counted(used, "tier"),
                                    counted(views, "view")));
    grid = grid.slab(tiers.indicesOf(thickest, grid));
    return tiers.planOf(thickest);
}

class SlabDriver final : public RunDriver {
public:
    void drop() override { unfinished_.reset(); }

    double seconds(const RunContext& run) override {
        const Analytic& method = *run.job.resolved.method().analytic;
        const Grid& grid = run.job.resolved.grid;
        const double done =
            unfinished_ && unfinished_->key == RunKey::of(run.job) ? unfinished_->result.planes.size() : 0;
        const double left = method.amountOfWork(run.plan(), grid) * (1 - done / grid.size.planes);
        return run.kept.readingSeconds(run.job.source, run.speedModel) +
               run.speedModel.seconds(method.work, left / run.workspace.workers().size());
    }

    double place(const RunContext& run, Placement& arrays, std::vector<std::string>& sentences) override {
        const OpenedJob& job = run.job;
        Grid grid = arrays.largestShare(job.resolved.grid);
        const bool card = arrays.workspace.backend().isCard(),
                   inMemory = !arrays.toFile && arrays.add(grid.size.bytes());
        std::optional<FbpPlan> ofTier;
        if (run.plan().tiers) ofTier = placeTiers(*run.plan().tiers, grid, arrays, sentences);
        const FbpPlan& plan = ofTier ? *ofTier : run.plan();
        const FbpCut::Setting setting{.projectionsInMemory = job.source.ready(),
                                      .volumeHeld = inMemory && !card,
                                      .volumeOnDisk = !inMemory,
                                      .watched = true};
        FbpCut cut(arrays.remainder(), plan, grid, setting);
        if (const Storage& stored = job.source.stored.storage();
            cut.slabs.size() > 1 && stored.decodesWholePlanes() && !stored.jointBlock()) {
            const Index bytes = Shape{plan.measured.columns, cut.measuredRows.size(), plan.measured.planes}.bytes();
            sentences.push_back(
                fmt::format("The frames are decoded once, into {}.", arrays.add(bytes) ? "memory" : "a scratch file"));
            cut = FbpCut(arrays.remainder(), plan, grid, setting);
        }
        sentences.push_back(
            fmt::format("{} is made in {} of up to {}, which {} {}. Each reads up to {} of the {} rows, {} at a time.",
                        ofTier ? "A tier" : "The volume", counted(cut.slabs.size(), "slab"),
                        counted(cut.slabs.front().planes.size(), "plane"), cut.slabs.size() == 1 ? "goes" : "go",
                        arrays.toFile ? "straight to the output"
                        : inMemory    ? "to memory"
                                      : "to a scratch file",
                        cut.mostMeasuredRows, plan.measured.rows, counted(cut.batchViews, "view")));
        return cut.bytes;
    }

    Reconstruction toArray(const RunContext& run, const RunSettings& settings) override {
        const Grid& grid = run.job.resolved.grid;
        const Array& callers = settings.volume;
        const RunKey key = RunKey::of(run.job);
        if (unfinished_ && (callers || unfinished_->key != key)) unfinished_.reset();
        const FbpPlan& plan = run.plan();
        const Projections measured = run.projections(run.workspace, callers ? 0 : grid.size.bytes());
        Reconstruction result{callers, grid, run.workspace.name()};
        if (unfinished_) {
            result.volume = resumedVolume(unfinished_->result, run.workspace);
            result.planes = unfinished_->result.planes;
        }
        if (!result.volume) result.volume = run.workspace.offCard().allocate(grid.size);
        unfinished_.reset();

        // Only a run that is told of finished planes can keep them.
        auto partial = settings.partial;
        if (run.keeps && !partial) partial = [](const Reconstruction&) {};
        try {
            finish(result, plan, measured.values, run, partial);
        } catch (const Stopped&) {
            if (!run.keeps || result.planes.empty()) throw;
            run.workspace.apply(Fill{}, {result.volume.planes({result.planes.end, grid.size.planes})});
            if (!callers) unfinished_ = {key, result};
        }
        measured.warnOfDeadPixels(run.progress);
        return result;
    }

    void toFile(const RunContext& run, Checkpoints& checkpoints, WrittenVolume& written) override {
        Ranks& ranks = *checkpoints.run().ranks;
        const Range own = Range{0, written.grid.size.planes}.share(ranks.inJob().rank, ranks.inJob().count);
        const Range left = checkpoints.takeFinished(own);
        written.resumed = static_cast<Index>(ranks.sum(own.size() - left.size()));
        if (left.empty()) return;
        const FbpPlan& plan = run.plan();
        const Projections measured = run.projections(run.workspace, 0);
        Reconstruction result{checkpoints.volume().planes(left), written.grid.slab(left)};
        finish(result, plan, measured.values, run,
               [&](const Reconstruction& made) { checkpoints.notePlanes({own.begin, left.begin + made.planes.end}); });
        measured.warnOfDeadPixels(run.progress);
    }

private:
    /// A volume whose run was stopped.
    struct Unfinished {
        RunKey key;
        Reconstruction result;
    };

    std::optional<Unfinished> unfinished_;
};

}  // namespace

std::unique_ptr<RunDriver> makeSlabDriver() {
    return std::make_unique<SlabDriver>();
}

}  // namespace tomodesk
