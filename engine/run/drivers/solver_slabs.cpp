#include "engine/run/drivers/solver_slabs.hpp"

#include "engine/run/drivers/planes_driver.hpp"
#include "engine/run/drivers/problem.hpp"
#include "engine/run/drivers/solver_setup.hpp"

namespace tomodesk {
namespace {

class SolverSlabsDriver final : public PlanesDriver {
public:
    double seconds(const RunContext& run) override {
        const std::vector<Range> slabs = solverSlabs(run.job.resolved);
        const double each = solverSeconds(run, slabRegion(run.job.resolved, slabs[slabs.size() / 2]));
        return run.kept.readingSeconds(run.job.source, run.speedModel) + each * slabs.size() * shareLeft(run.job);
    }

    double place(const RunContext& run, Placement& arrays, std::vector<std::string>& sentences) override {
        const ResolvedJob& job = run.job.resolved;
        const std::vector<Range> slabs = solverSlabs(job);
        sentences.push_back(fmt::format("The volume is solved in {} of up to {}.", counted(slabs.size(), "slab"),
                                        counted(slabs.front().size(), "plane")));
        // Each rank has whole slabs.
        arrays.ranks = 1;
        return placeSolver(job, slabRegion(job, slabs[(slabs.size() - 1) / 2]), arrays, sentences);
    }

private:
    Range planesOfRank(const ResolvedJob& job, Ranks::Place place) const override {
        const std::vector<Range> slabs = solverSlabs(job);
        const Range own = Range{0, std::ssize(slabs)}.share(place.rank, place.count);
        return own.empty() ? Range{} : Range{slabs[own.begin].begin, slabs[own.end - 1].end};
    }

    /// The residuals are those of the slab that took the most iterations.
    void finish(Reconstruction& result, Index end, const Array& projections, const RunContext& run,
                const Listener& partial) override {
        const Range left{result.planes.end, end};
        run.progress.beginStage("iterate");
        for (const Range slab : solverSlabs(run.job.resolved)) {
            if (slab.within(left).empty()) continue;
            const auto advanced = [&](const std::string& stage, double fraction) {
                if (stage == "iterate")
                    run.progress.advance((slab.begin - left.begin + fraction * slab.size()) / left.size());
            };
            Progress own({.advanced = advanced, .warned = [&](const std::string& text) { run.progress.warn(text); }},
                         &run.progress);
            const RunContext ofSlab{run.job, run.workspace, run.planner, run.kept, run.keeps, run.speedModel, own};
            IterativeRun solving = startSolver(ofSlab, slabRegion(run.job.resolved, slab), projections);
            solving.iterate(ofSlab, {}, {});
            solving.writeShare(run.workspace, result.volume.planes(slab), own);
            run.workspace.backend().finish();
            if (solving.residuals().size() > result.residuals.size()) result.residuals = solving.residuals();
            result.planes.end = slab.end;
            if (partial) partial(result);
        }
        for (const double residual : result.residuals) run.progress.addResidual(residual);
    }
};

}  // namespace

std::vector<Range> solverSlabs(const ResolvedJob& job) {
    constexpr double usualBytes = 1 << 30;
    constexpr Index fewestPlanes = 96;
    if (!job.method().takes(keys::slabSlices) || job.geometry.beam == Beam::cone || job.has(keys::matrix)) return {};
    const Index planes = job.grid.size.planes;
    const double planeBytes = solverArrays(job, Region::whole(job.geometry, job.grid), 1).bytes() / planes;
    const auto most =
        static_cast<Index>(job.get(keys::slabSlices).value_or(std::max<double>(usualBytes / planeBytes, fewestPlanes)));
    if (planes <= most) return {};
    std::vector<Range> slabs = Range{0, planes}.split(ceilDiv(planes, ceilDiv(planes, most)));
    // Rays that cross many planes, as in laminography, tie the slabs together.
    const Index added = slabRegion(job, slabs[slabs.size() / 2]).solved.size.planes - slabs[slabs.size() / 2].size();
    return added > std::max(most, fewestPlanes / 4) ? std::vector<Range>() : slabs;
}

std::unique_ptr<RunDriver> makeSolverSlabsDriver() {
    return std::make_unique<SolverSlabsDriver>();
}

}  // namespace tomodesk
