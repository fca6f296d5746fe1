#include "engine/methods/iterative/fista.hpp"

#include <algorithm>

#include "engine/methods/iterative/spectrum.hpp"

namespace tomodesk {
namespace {

constexpr int lanczosSteps = 4;
constexpr double safety = 1.05;

class Fista final : public Solver {
public:
    Fista(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior, Bounds bounds, Progress& progress)
        : system_(problem.system),
          vectors_(system_->workspace()),
          dataTerm_(std::move(data)),
          prior_(std::move(prior)),
          free_(vectors_.indicator(system_->volumeShape(), problem.volumeMask)) {
        const Spectrum spectrum = within(progress, 0, 0.9, [&] {
            return estimateSpectrum(*system_, free_, dataTerm_.weights(), lanczosSteps, progress);
        });
        step_ = spectrum.largest > 0 ? 1 / (safety * spectrum.largest) : 0;
        prior_->prepare(step_);
        volume_ = startingVolume(problem, bounds);
        other_ = vectors_.copyOf(volume_);
        noisy_ = vectors_.allocate(volume_.shape());
        residual_ = vectors_.allocate(system_->stackShape());
        dataNorm_ = dataTerm_.dataNorm(residual_);
        within(progress, 0.9, 1, [&] { dataTerm_.measureStart(volume_, residual_, progress); });
        otherResidual_ = vectors_.copyOf(residual_);
    }

    Array volume() const override { return volume_; }
    SolverState state() override {
        SolverState state{{{"volume", volume_}, {"previous", other_}},
                          {{"residual", residual_}, {"previous-residual", otherResidual_}}};
        state.volumes.merge(prior_->state());
        return state;
    }

private:
    /// How far an iteration had come when it was stopped.
    enum class Phase { begun, extrapolated, descended };

    double dataNorm() const override { return dataNorm_; }

    double step(Progress& progress) override {
        if (phase_ == Phase::begun) {
            // A is linear, so the residual of the extrapolated volume needs no projection.
            const auto done = static_cast<float>(iterationsDone());
            const Extrapolate ahead{.momentum = std::max(done - 1, 0.f) / (done + 2)};
            vectors_.apply(ahead, {other_, volume_, volume_, other_});
            vectors_.apply(ahead, {otherResidual_, residual_, residual_, otherResidual_});
            phase_ = Phase::extrapolated;
        }
        if (phase_ == Phase::extrapolated) {
            within(progress, 0, 0.4, [&] { system_->backproject(otherResidual_, noisy_, progress); });
            vectors_.apply(Descend{.step = static_cast<float>(step_)}, {noisy_, other_, free_});
            phase_ = Phase::descended;
            prior_->restart();
        }
        within(progress, 0.4, 0.6, [&] { prior_->proximal(other_, noisy_, free_, progress); });
        const double norm =
            within(progress, 0.6, 1, [&] { return dataTerm_.measure(other_, otherResidual_, progress); });
        std::swap(volume_, other_);
        std::swap(residual_, otherResidual_);
        phase_ = Phase::begun;
        return norm;
    }

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    DataTerm dataTerm_;
    std::unique_ptr<Prior> prior_;
    /// `other_` is in turn the previous iterate, the extrapolated one and the next.
    Array free_, volume_, other_, noisy_, residual_, otherResidual_;
    double step_ = 0, dataNorm_ = 0;
    Phase phase_ = Phase::begun;
};

}  // namespace

std::unique_ptr<Solver> makeFista(const Problem& problem, DataTerm data, std::unique_ptr<Prior> prior, Bounds bounds,
                                  Progress& progress) {
    return std::make_unique<Fista>(problem, std::move(data), std::move(prior), bounds, progress);
}

}  // namespace tomodesk
