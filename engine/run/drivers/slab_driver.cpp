// Runs an Analytic method.
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/operator/fbp/fbp_cut.hpp"
#include "engine/operator/fbp/tiers.hpp"
#include "engine/run/drivers/planes_driver.hpp"

namespace tomodesk {
namespace {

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

class SlabDriver final : public PlanesDriver {
public:
    double seconds(const RunContext& run) override {
        const Analytic& method = analyticOf(run.job.resolved);
        const double left = method.amountOfWork(run.plan(), run.job.resolved.grid) * shareLeft(run.job);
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
        const Storage& stored = job.source.stored.storage();
        const FbpCut::Setting setting{.projectionsInMemory = job.source.ready(),
                                      .volumeHeld = inMemory && !card,
                                      .volumeOnDisk = !inMemory,
                                      .watched = true,
                                      .decodesWholePlanes = stored.decodesWholePlanes() && !stored.jointBlock()};
        FbpCut cut(arrays.remainder(), plan, grid, setting);
        if (cut.keepsRows) {
            sentences.emplace_back("The rows that slabs share stay on the GPU.");
        } else if (cut.slabs.size() > 1 && setting.decodesWholePlanes) {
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

private:
    void finish(Reconstruction& result, Index end, const Array& projections, const RunContext& run,
                const Listener& partial) override {
        const FbpPlan& plan = run.plan();
        const Range left{result.planes.end, end};
        std::function<void(Range)> finished;
        if (partial)
            finished = [&](Range planes) {
                result.planes.end = left.begin + planes.end;
                partial(result);
            };
        run.progress.beginStage("reconstruct");
        const Stopwatch watch;
        filteredBackprojection(run.workspace, plan, projections, result.grid.slab(left), result.volume.planes(left),
                               run.progress, finished);
        const Analytic& method = analyticOf(run.job.resolved);
        run.speedModel.record(method.work,
                              method.amountOfWork(plan, result.grid) * left.size() / result.grid.size.planes, watch);
    }
};

}  // namespace

std::unique_ptr<RunDriver> makeSlabDriver() {
    return std::make_unique<SlabDriver>();
}

}  // namespace tomodesk
