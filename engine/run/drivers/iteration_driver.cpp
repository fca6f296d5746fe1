// Runs an Iterative method on the whole grid at once.
#include "engine/run/checkpoints/checkpoints.hpp"
#include "engine/run/drivers/problem.hpp"
#include "engine/run/drivers/solver_setup.hpp"

namespace tomodesk {
namespace {

Index iterationsOf(const ResolvedJob& job) {
    return static_cast<Index>(job.number(keys::iterations));
}

class IterationDriver final : public RunDriver {
public:
    void drop() override { latest_.drop(); }

    double seconds(const RunContext& run) override {
        const ResolvedJob& job = run.job.resolved;
        const Region region = expectedRegion(job);
        // Once a run has ended, what is of use is how long one like it takes.
        const double likely = likelyIterations(job.method(), job);
        if (const IterativeRun* kept = resumable(run.job); kept != nullptr && kept->iterationsLeft(job) > 0)
            return iterationSeconds(run, region) * std::max(likely - kept->iterationsDone(), 1.0);
        return run.kept.readingSeconds(run.job.source, run.speedModel) + solverSeconds(run, region);
    }

    double place(const RunContext& run, Placement& arrays, std::vector<std::string>& sentences) override {
        const ResolvedJob& resolved = run.job.resolved;
        return placeSolver(resolved, expectedRegion(resolved), arrays, sentences);
    }

    Reconstruction toArray(const RunContext& run, const RunSettings& settings) override {
        if (!resumable(run.job)) latest_.drop();
        std::optional<IterativeRun> passing;
        const auto startAlone = [&] { return startSolver(run, std::make_shared<Ranks>()); };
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
        IterativeRun solving = startSolver(run, checkpoints.run().ranks);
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
