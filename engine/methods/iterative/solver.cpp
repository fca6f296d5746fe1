#include "engine/methods/iterative/solver.hpp"

#include "kernels/base/errors.hpp"

namespace tomodesk {

double Solver::iterate(Progress& progress) {
    progress.checkpoint();
    const double residual = step(progress);
    ++iterationsDone_;
    if (!std::isfinite(residual))
        throw InputError("iteration {} overflowed float32: check the scale of the data and the geometry",
                         iterationsDone_);
    return residual;
}

bool Solver::run(Index iterations, double tolerance, Progress& progress, bool untilConverged) {
    const auto count = static_cast<double>(iterations);
    for (Index k = 0; k < iterations; ++k) {
        const Progress::Part part(progress, k / count, (k + 1) / count);
        const double residual = iterate(progress);
        progress.addResidual(residual);
        if (tolerance > 0 && residual <= tolerance * dataNorm()) return true;
        if (untilConverged && converged()) break;
    }
    return false;
}

}  // namespace tomodesk
