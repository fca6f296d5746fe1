// What the optimizers share: the weighted data term, the start and SIRT's weights.
#pragma once

#include "engine/methods/iterative/solver.hpp"
#include "engine/methods/iterative/vectors.hpp"

namespace tomodesk {

/// A copy of the start, or zeros, with the voxels that may change brought within the bounds.
Array startingVolume(const Problem& problem, Bounds bounds);

/// Replaces sums of A's entries by their reciprocals, or by 0 where `keep` is 0. The sums of rays and voxels that
/// barely touch count as a small share of the largest, which is returned and may be passed to save looking for it.
float invertSums(const Operator& system, const Array& sums, const Array& keep, std::optional<float> largest = {});

/// 1 / the length of each ray within the voxels that may change; 0 for masked pixels. `scratch` is a volume.
Array rayWeights(const Problem& problem, const Array& scratch, Progress& progress);

/// A typical entry on the diagonal of A'A, among the voxels that rays see.
double typicalDiagonal(const Problem& problem, Progress& progress);

/// Compares projections with the data.
class DataTerm {
public:
    /// `weights` is 0 for the pixels that are ignored. With `asRatio`, residuals are b / Ax - 1 instead of b - Ax.
    DataTerm(const Problem& problem, Array weights, bool asRatio = false);
    /// With a weight of 1 for each pixel that the problem doesn't mask.
    explicit DataTerm(const Problem& problem, bool asRatio = false)
        : DataTerm(problem,
                   Vectors(problem.system->workspace()).indicator(problem.system->stackShape(), problem.projectionMask),
                   asRatio) {}

    const Array& data() const { return data_; }
    const Array& weights() const { return weights_; }

    /// The standard deviation of white noise in the pixels that count, little swayed by the sample's edges.
    double noise(Progress& progress) const;
    /// Uses `scratch`, a stack. Throws InputError unless the norm is finite.
    double dataNorm(const Array& scratch) const;
    /// Writes the weighted residual of `volume`, and returns the norm of b - Ax.
    double measure(const Array& volume, const Array& residual, Progress& progress) const;
    /// The same, sparing the projection of a volume of zeros.
    void measureStart(const Array& volume, const Array& residual, Progress& progress) const;
    /// Writes Ax - b - dual / weights, which is 0 at the minimum, and returns the norm of Ax - b.
    double misfit(const Array& volume, const Array& dual, const Array& result, Progress& progress) const;
    /// Turns the projections of views first, first + step and so on into their weighted residuals.
    double weigh(const Array& projected, Index first = 0, Index step = 1) const;

private:
    std::shared_ptr<const Operator> system_;
    Vectors vectors_;
    Array data_, weights_;
    bool asRatio_;
};

/// Calls work() as the part of `progress` from `from` to `to`.
template <class Work>
auto within(Progress& progress, double from, double to, Work work) {
    const Progress::Part part(progress, from, to);
    return work();
}

}  // namespace tomodesk
