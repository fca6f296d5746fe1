#pragma once

#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

/// A penalty on the volume, which an optimizer sees only through its proximal map.
class Prior {
public:
    virtual ~Prior() = default;

    /// Forgets all earlier points. It allocates its state only now.
    virtual void reset() = 0;
    /// The next call of `proximal` has a new `point`. Without this it goes on where a stop interrupted it.
    virtual void restart() = 0;
    /// Writes the volume that minimizes |x - point|^2 / 2 + step penalty(x). Masked voxels keep their values.
    virtual void proximal(const Array& result, const Array& point, double step, Progress& progress) = 0;
    /// The volumes that it carries from one iteration to the next, as in SolverState.
    virtual std::map<std::string, Array> state() = 0;
};

/// `weight` times the sum of Huber's function of the gradient's length, within the bounds. That function is quadratic
/// up to `threshold` and then linear, so a threshold of 0 gives total variation.
std::unique_ptr<Prior> edgePreservingPrior(const Problem& problem, double weight, double threshold, Bounds bounds);

}  // namespace tomodesk
