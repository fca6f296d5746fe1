// FISTA for |Ax - b|^2 / 2 + weight TV(x). Each iteration takes a gradient step and then denoises by a few steps on the
// dual problem, which go on from where the last iteration left them.
#include <algorithm>
#include <array>

#include "engine/core/noise.hpp"
#include "engine/solvers/algorithms.hpp"
#include "engine/solvers/misfit.hpp"
#include "engine/solvers/spectrum.hpp"

namespace tomodesk {
namespace {

constexpr int lanczosSteps = 4, denoisingSteps = 8;
constexpr double safety = 1.05;
/// The default weight, in standard deviations of the noise in a voxel's gradient.
constexpr double noiseMultiple = 1.5;
/// What voxels can't model, as a share of the data's root mean square; it counts as noise.
constexpr double modelError = 0.01;

/// Differences count per shortest side of a voxel. An axis with one voxel has none.
Vec3f differenceScales(Shape shape, Vec3 voxel) {
    const Vector3<Index> size{shape.columns, shape.rows, shape.planes};
    Vec3 scale;
    for (int axis = 0; axis < 3; ++axis) scale[axis] = size[axis] > 1 ? 1 / voxel[axis] : 0;
    const double largest = std::max({scale.x, scale.y, scale.z});
    return (largest > 0 ? scale / largest : Vec3{1, 0, 0}).as<float>();
}

class Tv final : public Solver {
public:
    Tv(const Problem& problem, const SolverSettings& settings, Progress& progress)
        : system_(problem.system),
          vectors_(system_->workspace()),
          misfit_(problem, vectors_.indicator(system_->stackShape(), problem.projectionMask)),
          free_(vectors_.indicator(system_->volumeShape(), problem.volumeMask)),
          primal_{.scale = differenceScales(system_->share().wholeVolume, problem.voxel),
                  .bounds = boundsOf(settings)} {
        const Spectrum spectrum = within(progress, 0, 0.8, [&] {
            return estimateSpectrum(*system_, free_, misfit_.weights(), lanczosSteps, progress);
        });
        step_ = spectrum.largest > 0 ? 1 / (safety * spectrum.largest) : 0;

        volume_ = startingVolume(problem, primal_.bounds);
        other_ = vectors_.copyOf(volume_), noisy_ = vectors_.allocate(volume_.shape());
        for (Array& part : dual_) part = vectors_.filled(volume_.shape(), 0);
        residual_ = vectors_.allocate(system_->stackShape());
        dataNorm_ = misfit_.dataNorm(residual_);
        const double weight = settings.tvWeight ? *settings.tvWeight
                                                : within(progress, 0.8, 0.9, [&] { return defaultWeight(progress); });
        // |D|^2 is below 4 |scale|^2, and steps up to 2 / |D|^2 converge.
        dualStep_ = {.scale = primal_.scale,
                     .step = 0.4f / dot(primal_.scale, primal_.scale),
                     .radius = static_cast<float>(settings.tvStrength.value_or(1) * weight * step_)};
        within(progress, 0.9, 1, [&] { misfit_.measureStart(volume_, residual_, progress); });
        otherResidual_ = vectors_.copyOf(residual_);
    }

    Array volume() const override { return volume_; }
    SolverState state() override {
        return {{{"volume", volume_},
                 {"previous", other_},
                 {"dual-x", dual_[0]},
                 {"dual-y", dual_[1]},
                 {"dual-z", dual_[2]}},
                {{"residual", residual_}, {"previous-residual", otherResidual_}}};
    }

private:
    /// How far an iteration had come when it was stopped.
    enum class Phase { begun, extrapolated, descended };

    double dataNorm() const override { return dataNorm_; }

    double defaultWeight(Progress& progress) const {
        const double pixels = vectors_.oneNorm(misfit_.weights());
        system_->squaredWeights(noisy_, progress);
        const double total = vectors_.oneNorm(noisy_);
        if (pixels == 0 || total == 0) return 0;
        // Weighing the diagonal of A'A by itself leaves out the voxels that no ray sees.
        const double diagonal =
            vectors_.dot(noisy_, noisy_) / total * pixels / static_cast<double>(system_->share().wholeStack.count());
        const double noise = estimateNoise(vectors_, misfit_.data(), misfit_.weights(), progress);
        return noiseMultiple * std::sqrt(diagonal) * std::hypot(noise, modelError * dataNorm_ / std::sqrt(pixels));
    }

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
            phase_ = Phase::descended, denoised_ = 0;
        }
        within(progress, 0.4, 0.6, [&] { denoise(progress); });
        const double norm = within(progress, 0.6, 1, [&] { return misfit_.measure(other_, otherResidual_, progress); });
        std::swap(volume_, other_), std::swap(residual_, otherResidual_);
        phase_ = Phase::begun;
        return norm;
    }

    void denoise(Progress& progress) {
        while (true) {
            vectors_.apply(primal_, {other_, dual_[0], dual_[1], dual_[2], noisy_, free_});
            progress.advance(static_cast<double>(denoised_) / denoisingSteps);
            if (denoised_ == denoisingSteps) return;
            vectors_.apply(dualStep_, {dual_[0], dual_[1], dual_[2], other_});
            ++denoised_;
            progress.checkpoint();
        }
    }

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    Misfit misfit_;
    Array free_;
    TvPrimal primal_;
    TvDual dualStep_;
    /// `other_` is in turn the previous iterate, the extrapolated one and the next.
    Array volume_, other_, noisy_, residual_, otherResidual_;
    std::array<Array, 3> dual_;
    double step_ = 0, dataNorm_ = 0;
    Phase phase_ = Phase::begun;
    int denoised_ = 0;
};

}  // namespace

double estimateNoise(const Workspace& workspace, const Array& data, const Array& weights, Progress& progress) {
    const auto countAbove = [&](double size) {
        progress.checkpoint();
        return workspace.apply(CountRough{.threshold = static_cast<float>(size)}, {data, weights});
    };
    const double half = countAbove(-1) / 2;
    if (countAbove(0) <= half) return 0;
    // Bisects the median's exponent, to within a percent.
    double low = -100, high = 100;
    while (high - low > 0.02) {
        const double middle = (low + high) / 2;
        (countAbove(std::exp2(middle)) > half ? low : high) = middle;
    }
    return std::exp2((low + high) / 2) / unitSecondDifference;
}

std::unique_ptr<Solver> makeTv(const Problem& problem, const SolverSettings& settings, Progress& progress) {
    return std::make_unique<Tv>(problem, settings, progress);
}

}  // namespace tomodesk
