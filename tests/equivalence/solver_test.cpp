#include "engine/methods/iterative/solver.hpp"

#include "engine/methods/iterative/primal_dual.hpp"
#include "engine/methods/iterative/spectrum.hpp"
#include "engine/methods/method.hpp"
#include "engine/operator/system_matrix.hpp"
#include "kernels/base/errors.hpp"
#include "tests/equivalence/device_test.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/solver_options.hpp"
#include "tests/reference/solvers.hpp"

namespace tomodesk::reference {
namespace {

constexpr int subsets = 4;
constexpr double relaxation = 1.3, damping = 0.8, priorWeight = 0.5;

Values randomMask(Shape shape, unsigned seed) {
    Values mask = uniform(shape, seed, 0, 1);
    for (double& value : mask) value = value > 0.15;
    return mask;
}

/// A noisy problem with every option that the algorithm honours.
class Solvers : public DeviceTest {
protected:
    Solvers() {
        small.data = combined(1, small.matrix.times(uniform(volume, 1, 0.2, 1)), 1, noise(stack, 2, 0.05));
        small.start = uniform(volume, 3, 0.1, 1);
        small.volumeMask = randomMask(volume, 4);
        small.projectionMask = randomMask(stack, 5);
        if (methodNamed(variant()).takes(keys::min)) {
            small.low = 0.3;
            small.high = 0.8;
        }
    }

    bool hasPrior() const { return variant() == "tv" || variant() == "mbir"; }

    /// mbir's differ from ray to ray, and its prior is Huber's, about another volume.
    Values rayWeights() const {
        return variant() == "tv" ? small.projectionMask : product(small.projectionMask, uniform(stack, 8, 0.02, 3));
    }
    EdgePrior prior() const {
        const Vec3 scale{1, 1, grid.voxel.x / grid.voxel.z};
        if (variant() == "tv") return {priorWeight, 0, scale, Values(volume.count())};
        return {priorWeight, 0.1, scale, uniform(volume, 9, 0, 0.5)};
    }

    /// The weights of tv and mbir follow the data, so here they are put together with known ones.
    std::unique_ptr<Solver> solverOf(Problem task) {
        if (!hasPrior() || settings.empty()) return solverFor(variant(), task, settings, progress);
        const Bounds bounds{static_cast<float>(small.low), static_cast<float>(small.high)};
        if (variant() == "mbir") task.priorVolume = arrayOf(prior().volume, volume);
        const DataTerm data(task, task.system->workspace().adopt(arrayOf(rayWeights(), stack), progress));
        return makePrimalDual(task, data, edgePreservingPrior(task, priorWeight, prior().threshold, bounds),
                              {rampMetric(task, progress), bounds});
    }

    Problem problem(std::shared_ptr<const Operator> system) const {
        Values data = small.data;
        for (std::size_t k = 0; k < data.size(); ++k)
            if (small.projectionMask[k] == 0) data[k] = NAN;
        return {std::move(system),
                withoutAddress(arrayOf(data, stack)),
                arrayOf(small.start, volume),
                arrayOf(small.volumeMask, volume),
                arrayOf(small.projectionMask, stack),
                grid.voxel};
    }

    std::shared_ptr<const Operator> projector(Precision precision = Precision::exact, Index blockBytes = 0) const {
        return makeProjector(Workspace(backend, precision, blockBytes), geometry, grid);
    }

    Values solved(const Problem& task, Index iterations) {
        const auto solver = solverOf(task);
        solver->run(iterations, 0, progress);
        return fetched(solver->volume());
    }

    /// The algorithms that are held against a minimum run until they are there; the others are followed step by step.
    Index iterations() const { return variant() == "cgls" ? 60 : hasPrior() || variant() == "chebyshev" ? 400 : 6; }

    Values expected() const {
        if (variant() == "cgls") return leastSquares(small, small.projectionMask, damping);
        if (variant() == "chebyshev") return leastSquares(small, small.rowWeights(), 0);
        if (hasPrior()) return edgePreservingMinimum(small, rayWeights(), prior());
        const int count = variant() == "sart" || variant() == "osem" ? subsets : 1;
        return variant() == "sirt" || variant() == "sart" ? sart(small, count, relaxation, iterations())
                                                          : osem(small, count, iterations());
    }

    const Geometry geometry = scanOf(Beam::cone, {11, 7, 14}, [](CircularScan& s) { s.center = 5.3; });
    const Grid grid = Grid::centred({5, 4, 3}, {1.5, 1.5, 2});
    const Shape volume = grid.size, stack = geometry.stackShape();
    SmallProblem small{josephMatrix(geometry, grid), volume, stack};
    SolverOptions settings{{"min", 0.3},
                           {"max", 0.8},
                           {"relaxation", relaxation},
                           {"subsets", 1.0 * subsets},
                           {"view-order", std::string("sequential")},
                           {"damping", damping}};
};

TEST_P(Solvers, MatchFloat64) {
    const Values right = expected();
    EXPECT_LE(relativeError(solved(problem(projector()), iterations()), right), 1e-4) << "exact";
    EXPECT_LE(relativeError(solved(problem(projector(Precision::fast)), iterations()), right), 2e-3) << "fast";
    const SparseMatrix matrix = buildSystemMatrix(geometry, grid, {}, Index{1} << 30, progress);
    const Problem stored = problem(makeMatrixOperator(Workspace(backend), matrix, volume, stack));
    EXPECT_LE(relativeError(solved(stored, iterations()), right), 1e-4) << "stored matrix";
}

TEST_P(Solvers, GiveTheSameResultWhenNothingFitsOnTheDevice) {
    const Values whole = solved(problem(projector()), 3);
    EXPECT_LE(relativeError(solved(problem(projector(Precision::exact, 200)), 3), whole), 1e-5);
}

TEST_P(Solvers, ReportTheResidualOfEachIterateAndKeepMaskedVoxels) {
    const auto solver = solverOf(problem(projector()));
    for (int k = 0; k < 4; ++k) {
        const double reported = solver->iterate(progress);
        const Values x = fetched(solver->volume());
        EXPECT_NEAR(reported / norm(small.residual(x)), 1, 1e-4) << "iteration " << k;
        for (std::size_t voxel = 0; voxel < x.size(); ++voxel)
            if (small.volumeMask[voxel] == 0) {
                ASSERT_EQ(x[voxel], small.start[voxel]);
            }
    }
}

TEST_P(Solvers, GoOnAfterAStopAtAnyPoint) {
    settings["view-order"] = std::string("random");
    const auto steady = solverOf(problem(projector()));
    const auto stopped = solverOf(problem(projector()));
    int stops = 0;
    for (int k = 0; k < 4; ++k) {
        for (int allowed = 0; stopped->iterationsDone() == k; ++allowed) {
            int reports = 0;
            Progress* self = nullptr;
            Progress impatient({.advanced = [&](const std::string&, double) {
                if (reports++ == allowed) self->requestStop();
            }});
            self = &impatient;
            try {
                stopped->iterate(impatient);
            } catch (const Stopped&) {
                ++stops;
                ASSERT_LE(relativeError(fetched(stopped->volume()), fetched(steady->volume())), 1e-5)
                    << "iteration " << k;
            }
        }
        steady->iterate(progress);
    }
    EXPECT_GE(stops, 4);
    EXPECT_LE(relativeError(fetched(stopped->volume()), fetched(steady->volume())), 1e-5);
}

TEST_P(Solvers, RunTenAndTenAsTwenty) {
    const auto solver = solverOf(problem(projector()));
    solver->run(10, 0, progress);
    solver->run(10, 0, progress);
    EXPECT_EQ(progress.residuals().size(), 20);
    EXPECT_LE(relativeError(fetched(solver->volume()), solved(problem(projector()), 20)), 1e-5);
}

TEST_P(Solvers, EndAtTheTolerance) {
    std::erase_if(settings, [](const auto& entry) { return entry.first != "view-order"; });
    small.low = -INFINITY;
    small.high = INFINITY;
    std::ranges::fill(small.projectionMask, 1);
    const auto solver = solverOf({projector(), arrayOf(small.data, stack)});
    ASSERT_TRUE(solver->run(1000, 0.03, progress));
    const std::vector<double> residuals = progress.residuals();
    for (const double& residual : residuals)
        EXPECT_EQ(residual <= 0.03 * norm(small.data), &residual == &residuals.back());
}

TEST_P(Solvers, ScaleWithTheDataAtTheirDefaults) {
    settings.clear();
    const auto solvedAt = [&](double scale) {
        const Values x =
            solved({projector(Precision::fast), arrayOf(combined(scale, small.data, 0, small.data), stack)}, 4);
        return combined(scale == 0 ? 1 : 1 / scale, x, 0, x);
    };
    const Values usual = solvedAt(1);
    // The weights of mbir follow the photons that the values stand for.
    const double tolerance = variant() == "mbir" ? 0.3 : 1e-3;
    for (const double scale : {0x1p23, 0x1p-27}) EXPECT_LE(relativeError(solvedAt(scale), usual), tolerance) << scale;
    EXPECT_EQ(norm(solvedAt(0)), 0);
}

TOMODESK_ON_EACH_DEVICE(Solvers, iterativeNames());

class Eigenvalues : public Solvers {};

TEST_P(Eigenvalues, AreEstimatedFromWithin) {
    const Values voxels = uniform(volume, 6, 0.1, 1), pixels = uniform(stack, 7, 0, 1);
    const Spectrum spectrum =
        estimateSpectrum(*projector(), onDevice(voxels, volume), onDevice(pixels, stack), 6, progress);
    EXPECT_NEAR(spectrum.largest / largestEigenvalue(small.matrix, voxels, pixels), 1, 1e-3);
    EXPECT_GT(spectrum.smallest, 0);
    EXPECT_LT(spectrum.smallest, 0.1 * spectrum.largest);
}

TOMODESK_ON_EACH_DEVICE(Eigenvalues, std::vector<std::string>{"chebyshev"});

}  // namespace
}  // namespace tomodesk::reference
