// Its proximal map takes a few steps on the dual problem, which go on from where the last call left them.
#include <algorithm>
#include <array>

#include "engine/methods/iterative/prior.hpp"
#include "engine/methods/iterative/vectors.hpp"

namespace tomodesk {
namespace {

constexpr int dualSteps = 6;

/// Differences count per shortest side of a voxel. An axis with one voxel has none.
Vec3f differenceScales(Shape shape, Vec3 voxel) {
    const Vector3<Index> size{shape.columns, shape.rows, shape.planes};
    Vec3 scale;
    for (int axis = 0; axis < 3; ++axis) scale[axis] = size[axis] > 1 ? 1 / voxel[axis] : 0;
    const double largest = std::max({scale.x, scale.y, scale.z});
    return (largest > 0 ? scale / largest : Vec3{1, 0, 0}).as<float>();
}

class EdgePreserving final : public Prior {
public:
    EdgePreserving(const Problem& problem, double weight, double threshold, Bounds bounds)
        : vectors_(problem.system->workspace()),
          shape_(problem.system->volumeShape()),
          weight_(weight),
          threshold_(threshold),
          scale_(differenceScales(problem.system->share().wholeVolume, problem.voxel)),
          bounds_(bounds),
          mask_(problem.volumeMask ? vectors_.adopt(problem.volumeMask) : Array()),
          prior_(problem.priorVolume ? vectors_.adopt(problem.priorVolume) : Array()) {}

    void reset() override {
        for (Array& part : dual_) {
            if (!part) part = vectors_.allocate(shape_);
            vectors_.fill(part, 0);
        }
    }

    void restart() override { stepsDone_ = 0; }

    void proximal(const Array& result, const Array& point, double step, Progress& progress) override {
        const double radius = weight_ * step;
        const int steps = radius > 0 ? dualSteps : 0;
        // |D|^2 is below 4 |scale|^2, and steps up to 2 / |D|^2 converge.
        const double dualStep = 0.45 / dot(scale_, scale_) / radius;
        while (true) {
            const bool last = stepsDone_ == steps;
            const PriorPrimal primal{.scale = scale_,
                                     .radius = static_cast<float>(radius),
                                     .bounds = bounds_,
                                     .ofPrior = prior_ && !last ? 1.f : 0.f,
                                     .masked = static_cast<bool>(mask_)};
            vectors_.apply(primal, {result, dual_[0], dual_[1], point, mask_ ? mask_ : point, prior_ ? prior_ : point});
            progress.advance(static_cast<double>(stepsDone_) / dualSteps);
            if (last) return;
            const PriorDual dual{.scale = scale_,
                                 .step = static_cast<float>(dualStep),
                                 .shrink = static_cast<float>(1 / (1 + dualStep * threshold_))};
            vectors_.apply(dual, {dual_[0], dual_[1], result});
            ++stepsDone_;
            progress.checkpoint();
        }
    }

    std::map<std::string, Array> state() override { return {{"edges-1", dual_[0]}, {"edges-2", dual_[1]}}; }

private:
    Vectors vectors_;
    Shape shape_;
    double weight_, threshold_;
    Vec3f scale_;
    Bounds bounds_;
    Array mask_, prior_;
    /// Of PackedVector.
    std::array<Array, 2> dual_;
    int stepsDone_ = 0;
};

}  // namespace

std::unique_ptr<Prior> edgePreservingPrior(const Problem& problem, double weight, double threshold, Bounds bounds) {
    return std::make_unique<EdgePreserving>(problem, weight, threshold, bounds);
}

}  // namespace tomodesk
