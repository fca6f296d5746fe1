// With r = Ax - b - y / w, an iteration is x = prox(x - step A'(y + 2 F r)) and y += F r.
#include "engine/methods/iterative/primal_dual.hpp"

#include <algorithm>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// Of the step, times the metric's largest eigenvalue. Up to 4/3 converges where the rays' variances don't count.
constexpr double stepShare = 0.75;
/// It has converged when the relative change is small, and so is that times the iterations so far, which is about the
/// distance that is left. The second counts where convergence is slow, as with limited angles.
constexpr double smallChange = 0.0035, closeEnough = 0.05;
/// Fine detail is still forming when the change is small against the volume's norm.
constexpr Index leastIterations = 10;
/// Of the value that a typical ray would give, spread over the grid's width. Denser voxels count as only this dense.
constexpr double denseMultiple = 6;

bool isSmall(double change, Index iterations) {
    return iterations >= leastIterations && change <= smallChange && change * iterations <= closeEnough;
}

class PrimalDual final : public Solver {
public:
    PrimalDual(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior, const PrimalDualSettings& settings)
        : system_(problem.system),
          vectors_(system_->workspace()),
          dataTerm_(std::move(data)),
          prior_(std::move(prior)),
          filter_(settings.metric.filter),
          mask_(problem.volumeMask ? vectors_.adopt(problem.volumeMask) : Array()),
          volume_(startingVolume(problem, settings.bounds)),
          dual_(vectors_.filled(system_->stackShape(), 0)),
          misfit_(vectors_.allocate(system_->stackShape())),
          dataNorm_(dataTerm_.dataNorm(misfit_)),
          step_(settings.metric.largestEigenvalue > 0 ? stepShare / settings.metric.largestEigenvalue : 0) {
        constexpr double deviations = 4;
        leastNorm_ = deviations * step_ * settings.noise * std::sqrt(system_->share().wholeVolume.count());
        const Shape size = system_->volumeShape();
        const double width = std::max(size.columns * problem.voxel.x, size.rows * problem.voxel.y);
        if (problem.layout && settings.typicalLevel > 0) denseValue_ = denseMultiple * settings.typicalLevel / width;
        prior_->reset();
    }

    Array volume() const override { return volume_; }
    bool converged() const override { return isSmall(change_, iterationsDone()); }
    SolverState state() override {
        SolverState state{{{"volume", volume_}},
                          {{"dual", dual_}},
                          {{"step", &step_},
                           {"change", &change_},
                           {"least-change", &leastChange_},
                           {"first-residual", &firstResidual_}},
                          true};
        state.volumes.merge(prior_->state());
        return state;
    }

private:
    /// How far an iteration had come when it was stopped.
    enum class Phase { unmeasured, measured, extrapolated, descended };

    double dataNorm() const override { return dataNorm_; }

    double step(Progress& progress) override {
        constexpr int mostAttempts = 10;
        constexpr double mostGrowth = 4;
        // Only now, when the problem's own start has gone.
        if (!next_) next_ = vectors_.allocate(volume_.shape());
        if (!point_) point_ = vectors_.allocate(volume_.shape());
        for (int attempt = 0; attempt < mostAttempts; ++attempt) {
            const double residual = propose(progress);
            if (residual <= mostGrowth * std::max(dataNorm_, firstResidual_)) {
                accept();
                return residual;
            }
            step_ /= mostGrowth;
            vectors_.fill(dual_, 0);
            prior_->reset();
            phase_ = Phase::unmeasured;
        }
        throw InputError("iteration {} diverged, however short its step: check the scale of the data and the geometry",
                         iterationsDone() + 1);
    }

    /// Makes `next_`, and returns its residual.
    double propose(Progress& progress) {
        if (phase_ == Phase::unmeasured) {
            const double residual =
                within(progress, 0, 0, [&] { return dataTerm_.misfit(volume_, dual_, misfit_, progress); });
            if (firstResidual_ == 0) firstResidual_ = residual;
            phase_ = Phase::measured;
        }
        if (phase_ == Phase::measured) {
            addFilteredMisfit(2);
            phase_ = Phase::extrapolated;
        }
        if (phase_ == Phase::extrapolated) {
            within(progress, 0, 0.4, [&] { system_->backproject(dual_, point_, progress); });
            // Filtering twice spares a stack.
            addFilteredMisfit(-1);
            vectors_.axpby(static_cast<float>(-step_), point_, 1, volume_);
            vectors_.mask(point_, mask_, volume_);
            prior_->restart();
            phase_ = Phase::descended;
        }
        within(progress, 0.4, 0.6, [&] { prior_->proximal(next_, point_, step_, progress); });
        return within(progress, 0.6, 1, [&] { return dataTerm_.misfit(next_, dual_, misfit_, progress); });
    }

    void addFilteredMisfit(float factor) {
        filter_.factor = factor;
        vectors_.apply(filter_, {dual_, misfit_, dataTerm_.weights()});
    }

    void accept() {
        // Changes shrink unless the step is too long. The first ones and the smallest ones tell nothing.
        constexpr double mostRise = 2, smallest = 1e-3;
        const double moved = std::sqrt(vectors_.apply(AddAndMeasure{.a = -1}, {volume_, next_}));
        std::swap(volume_, next_);
        phase_ = Phase::measured;
        change_ = moved > 0 ? moved / std::max({vectors_.norm(volume_), leastNorm_, moved}) : 0;
        if (iterationsDone() < 2) return;
        const bool rising = change_ > std::max(mostRise * leastChange_, smallest);
        if (rising) step_ /= 2;
        leastChange_ = rising ? change_ : std::min(leastChange_, change_);
        if (moved > 0 && isSmall(change_, iterationsDone() + 1))
            change_ = moved / std::max({normWithoutMetal(), leastNorm_, moved});
    }

    /// A little metal makes up most of the norm, and against that its streaks would look small. Overwrites `next_`.
    double normWithoutMetal() {
        vectors_.copy(volume_, next_);
        vectors_.clamp(next_, {-denseValue_, denseValue_});
        return vectors_.norm(next_);
    }

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    DataTerm dataTerm_;
    std::unique_ptr<Prior> prior_;
    AddRampFiltered filter_;
    Array mask_, volume_, point_, next_, dual_, misfit_;
    double dataNorm_, step_, firstResidual_ = 0;
    /// Of the last iteration and of any, over the volume's norm or at least `leastNorm_`.
    double change_ = 1, leastChange_ = 1, leastNorm_ = 0;
    float denseValue_ = INFINITY;
    Phase phase_ = Phase::unmeasured;
};

}  // namespace

std::unique_ptr<Solver> makePrimalDual(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior,
                                       const PrimalDualSettings& settings) {
    return std::make_unique<PrimalDual>(problem, std::move(data), std::move(prior), settings);
}

}  // namespace tomodesk
