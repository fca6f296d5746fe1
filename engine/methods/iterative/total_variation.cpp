// Its proximal map takes a few steps on the dual problem, which go on from where the last call left them.
#include <algorithm>
#include <array>

#include "engine/methods/iterative/prior.hpp"
#include "engine/methods/iterative/vectors.hpp"

namespace tomodesk {
namespace {

constexpr int dualSteps = 8;

/// Differences count per shortest side of a voxel. An axis with one voxel has none.
Vec3f differenceScales(Shape shape, Vec3 voxel) {
    const Vector3<Index> size{shape.columns, shape.rows, shape.planes};
    Vec3 scale;
    for (int axis = 0; axis < 3; ++axis) scale[axis] = size[axis] > 1 ? 1 / voxel[axis] : 0;
    const double largest = std::max({scale.x, scale.y, scale.z});
    return (largest > 0 ? scale / largest : Vec3{1, 0, 0}).as<float>();
}

class TotalVariation final : public Prior {
public:
    TotalVariation(const Problem& problem, double weight, Bounds bounds)
        : vectors_(problem.system->workspace()),
          shape_(problem.system->volumeShape()),
          weight_(weight),
          primal_{.scale = differenceScales(problem.system->share().wholeVolume, problem.voxel), .bounds = bounds} {}

    void prepare(double step) override {
        for (Array& part : dual_) part = vectors_.filled(shape_, 0);
        // |D|^2 is below 4 |scale|^2, and steps up to 2 / |D|^2 converge.
        dualStep_ = {.scale = primal_.scale,
                     .step = 0.4f / dot(primal_.scale, primal_.scale),
                     .radius = static_cast<float>(weight_ * step)};
    }

    void restart() override { stepsDone_ = 0; }

    void proximal(const Array& result, const Array& point, const Array& free, Progress& progress) override {
        while (true) {
            vectors_.apply(primal_, {result, dual_[0], dual_[1], dual_[2], point, free});
            progress.advance(static_cast<double>(stepsDone_) / dualSteps);
            if (stepsDone_ == dualSteps) return;
            vectors_.apply(dualStep_, {dual_[0], dual_[1], dual_[2], result});
            ++stepsDone_;
            progress.checkpoint();
        }
    }

    std::map<std::string, Array> state() override {
        return {{"dual-x", dual_[0]}, {"dual-y", dual_[1]}, {"dual-z", dual_[2]}};
    }

private:
    Vectors vectors_;
    Shape shape_;
    double weight_;
    TvPrimal primal_;
    TvDual dualStep_;
    std::array<Array, 3> dual_;
    int stepsDone_ = 0;
};

}  // namespace

std::unique_ptr<Prior> totalVariation(const Problem& problem, double weight, Bounds bounds) {
    return std::make_unique<TotalVariation>(problem, weight, bounds);
}

}  // namespace tomodesk
