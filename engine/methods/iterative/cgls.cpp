// Conjugate gradients on the normal equations of |Ax - b|^2 + damping^2 |x - start|^2.
#include "engine/methods/iterative/data_term.hpp"
#include "engine/methods/method.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<double> damping{Step::reconstruct, {
    .name = "damping", .label = "Damping", .unit = "mm", .limits = distance, .fallback = 0.0,
    .help = "Tikhonov regularization, which keeps the volume near the initial one at the cost of the fit to the "
            "data.", .advanced = true}};
// clang-format on
}  // namespace keys

namespace {

class Cgls final : public Solver {
public:
    Cgls(const Problem& problem, double damping, Progress& progress)
        : system_(problem.system),
          vectors_(system_->workspace()),
          penalty_(damping * damping),
          volume_(startingVolume(problem, {})),
          residual_(vectors_.allocate(system_->stackShape())),
          projected_(vectors_.indicator(system_->stackShape(), problem.projectionMask)) {
        {
            // The residual is updated from here on, so the data are not kept.
            const DataTerm dataTerm(problem, projected_);
            dataNorm_ = dataTerm.dataNorm(residual_);
            dataTerm.measureStart(volume_, residual_, progress);
        }
        direction_ = vectors_.filled(volume_.shape(), 0);
        gradient_ = vectors_.allocate(volume_.shape());
        if (penalty_ > 0) change_ = vectors_.filled(volume_.shape(), 0);
        if (problem.volumeMask) volumeMask_ = vectors_.adopt(problem.volumeMask);
        if (problem.projectionMask) projectionMask_ = vectors_.adopt(problem.projectionMask);
    }

    Array volume() const override { return volume_; }
    SolverState state() override {
        SolverState state{{{"volume", volume_}, {"direction", direction_}},
                          {{"residual", residual_}},
                          {{"gradient", &gradientSize_}}};
        if (change_) state.volumes["change"] = change_;
        return state;
    }

private:
    double dataNorm() const override { return dataNorm_; }

    double step(Progress& progress) override {
        if (!directionIsNew_) within(progress, 0, 0.5, [&] { turn(progress); });
        within(progress, 0.5, 1, [&] { system_->project(direction_, projected_, progress); });
        vectors_.mask(projected_, projectionMask_);

        // The slope is measured, not taken from the gradient's norm, so that no rounding can make the objective rise.
        double slope = vectors_.dot(residual_, projected_), curvature = vectors_.dot(projected_, projected_);
        if (change_) {
            slope -= penalty_ * vectors_.dot(change_, direction_);
            curvature += penalty_ * vectors_.dot(direction_, direction_);
        }
        const auto length = static_cast<float>(curvature > 0 ? slope / curvature : 0);
        vectors_.axpby(1, volume_, length, direction_);
        if (change_) vectors_.axpby(1, change_, length, direction_);
        directionIsNew_ = false;
        return std::sqrt(vectors_.apply(AddAndMeasure{.a = -length}, {residual_, projected_}));
    }

    void turn(Progress& progress) {
        system_->backproject(residual_, gradient_, progress);
        vectors_.mask(gradient_, volumeMask_);
        const double squares =
            change_ ? vectors_.apply(AddAndMeasure{.a = static_cast<float>(-penalty_)}, {gradient_, change_})
                    : vectors_.dot(gradient_, gradient_);
        // The direction is kept at about unit length, so that it stays in float's range whatever the units are.
        const double size = std::sqrt(squares);
        if (size > tiny)
            vectors_.axpby(gradientSize_ > tiny ? static_cast<float>(size / gradientSize_) : 0, direction_,
                           static_cast<float>(1 / size), gradient_);
        gradientSize_ = size;
        directionIsNew_ = true;
    }

    static constexpr double tiny = 1e-30;

    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    double penalty_;
    Array volume_, residual_, projected_, direction_, gradient_, change_, volumeMask_, projectionMask_;
    double dataNorm_ = 0, gradientSize_ = 0;
    bool directionIsNew_ = false;
};

bool isAsked(const Settings& settings) {
    return settings.origin(keys::damping).value_or(Origin::fallback) != Origin::fallback;
}

double dampingOf(const Settings& settings, double regionDamping) {
    return isAsked(settings) ? settings.number(keys::damping) : regionDamping;
}

std::unique_ptr<Solver> start(const Problem& given, const Settings& settings, Progress& progress) {
    const double damping = dampingOf(settings, given.regionDamping);
    Problem problem = given;
    // A damping that was asked for is towards the usual start.
    if (problem.startIsGuess && isAsked(settings) && damping > 0) problem.start = {};
    return std::make_unique<Cgls>(problem, damping, progress);
}

}  // namespace

Method cglsMethod() {
    const auto forChange = [](const Settings& settings, double usual) {
        return dampingOf(settings, usual) > 0 ? 1 : 0;
    };
    return {
        .name = "cgls",
        .options = iterativeOptions({keys::damping}),
        .iterative = {
            {.iterations = 20, .volumes = 3, .moreVolumes = forChange, .takesNegativeEntries = true, .start = start}}};
}

}  // namespace tomodesk
