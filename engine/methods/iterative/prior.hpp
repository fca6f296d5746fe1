#pragma once

#include "engine/methods/iterative/solver.hpp"

namespace tomodesk {

/// A penalty on the volume, which an optimizer sees only through its proximal map.
class Prior {
public:
    virtual ~Prior() = default;

    /// Called once, with the optimizer's step length. It allocates its state only now.
    virtual void prepare(double step) = 0;
    /// The next call of `proximal` has a new `point`. Without this it goes on where a stop interrupted it.
    virtual void restart() = 0;
    /// Writes the volume that minimizes |x - point|^2 / 2 + step penalty(x). Voxels where `free` is 0 keep their
    /// values.
    virtual void proximal(const Array& result, const Array& point, const Array& free, Progress& progress) = 0;
    /// The volumes that it carries from one iteration to the next, as in SolverState.
    virtual std::map<std::string, Array> state() = 0;
};

/// `weight` TV(x), within the bounds.
std::unique_ptr<Prior> totalVariation(const Problem& problem, double weight, Bounds bounds);

}  // namespace tomodesk
