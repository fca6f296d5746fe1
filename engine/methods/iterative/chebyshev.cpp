// SIRT with the step lengths and the momentum that make its error a Chebyshev polynomial of C A' R A.
#include <algorithm>

#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/iterative/spectrum.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace {

constexpr int lanczosSteps = 6;
constexpr double safety = 1.02;
/// Aiming at a wider range of eigenvalues speeds up fine detail, by the root of this ratio, but leaves the coarse
/// features swinging for longer.
constexpr double widestRatio = 50, narrowestRatio = 2;

class Chebyshev final : public Solver {
public:
    Chebyshev(const Problem& problem, Progress& progress)
        : system_(problem.system),
          vectors_(system_->workspace()),
          voxelWeights_(vectors_.allocate(system_->volumeShape())),
          dataTerm_(problem, within(progress, 0, 0.06, [&] { return rayWeights(problem, voxelWeights_, progress); })) {
        within(progress, 0.06, 0.12, [&] {
            system_->backproject(vectors_.indicator(system_->stackShape(), dataTerm_.weights()), voxelWeights_,
                                 progress);
        });
        invertSums(*system_, voxelWeights_, problem.volumeMask);
        const Spectrum spectrum = within(progress, 0.12, 1, [&] {
            return estimateSpectrum(*system_, voxelWeights_, dataTerm_.weights(), lanczosSteps, progress);
        });
        const double high = spectrum.largest > 0 ? safety * spectrum.largest : 1;
        const double low = std::clamp(spectrum.smallest, high / widestRatio, high / narrowestRatio);
        middle_ = (high + low) / 2;
        halfWidth_ = (high - low) / 2;

        volume_ = startingVolume(problem, {});
        previous_ = vectors_.copyOf(volume_);
        next_ = vectors_.allocate(volume_.shape());
        residual_ = vectors_.allocate(system_->stackShape());
        dataNorm_ = dataTerm_.dataNorm(residual_);
    }

    Array volume() const override { return volume_; }
    SolverState state() override { return {{{"volume", volume_}, {"previous", previous_}}, {}, {{"ratio", &ratio_}}}; }

private:
    double dataNorm() const override { return dataNorm_; }

    double step(Progress& progress) override {
        if (!residualIsCurrent_) within(progress, 0, 0, [&] { dataTerm_.measureStart(volume_, residual_, progress); });
        residualIsCurrent_ = false;
        const bool first = iterationsDone() == 0;
        const double ratio = first ? halfWidth_ / middle_ : 1 / (2 * middle_ / halfWidth_ - ratio_);
        within(progress, 0, 0.5, [&] { system_->backproject(residual_, next_, progress); });
        vectors_.apply(Descend{.step = static_cast<float>((first ? 1 : 2) * ratio / halfWidth_)},
                       {next_, volume_, voxelWeights_});
        vectors_.apply(Extrapolate{.momentum = static_cast<float>(ratio * ratio_)}, {next_, next_, volume_, previous_});
        const double norm = within(progress, 0.5, 1, [&] { return dataTerm_.measure(next_, residual_, progress); });

        std::swap(previous_, volume_);
        std::swap(volume_, next_);
        ratio_ = ratio;
        residualIsCurrent_ = true;
        return norm;
    }

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    Array voxelWeights_;
    DataTerm dataTerm_;
    Array volume_, previous_, next_, residual_;
    /// The range of eigenvalues, and the ratio of the last two polynomials' values at 0.
    double middle_ = 0, halfWidth_ = 0, ratio_ = 0;
    double dataNorm_ = 0;
    bool residualIsCurrent_ = false;
};

}  // namespace

Method chebyshevMethod() {
    const auto start = [](const Problem& problem, const Settings&, Progress& progress) -> std::unique_ptr<Solver> {
        return std::make_unique<Chebyshev>(problem, progress);
    };
    return {.name = "chebyshev",
            .options = iterativeOptions(),
            .iterative = {{.iterations = 30, .volumes = 5, .start = start}}};
}

}  // namespace tomodesk
