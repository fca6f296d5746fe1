#include "tests/reference/projector.hpp"

#include <algorithm>

#include "engine/geometry/voxel_space.hpp"
#include "engine/operator/system_matrix.hpp"
#include "tests/equivalence/cases.hpp"
#include "tests/equivalence/device_test.hpp"

namespace tomodesk::reference {
namespace {

class Projector : public DeviceTest {
protected:
    std::unique_ptr<Operator> projector(Precision precision, Index blockBytes = 0) const {
        return makeProjector(Workspace(backend, precision, blockBytes), scan.geometry, scan.grid, scan.supersampling);
    }

    Values projected(const Operator& system, const Values& values) {
        const Array result = unwritten(system.stackShape());
        system.project(onDevice(values, volume), result, progress);
        return fetched(result);
    }

    Values backprojected(const Operator& system, const Values& values) {
        const Array result = unwritten(volume);
        system.backproject(onDevice(values, system.stackShape()), result, progress);
        return fetched(result);
    }

    Matrix matrix() const { return josephMatrix(scan.geometry, scan.grid, scan.supersampling); }

    void expectMatch(const Operator& system, const Matrix& right) {
        const Precision precision = system.workspace().precision();
        SCOPED_TRACE(nameOf(precision));
        const Values ax = projected(system, x);
        EXPECT_LE(relativeError(ax, right.times(x)), limitFor(precision));
        EXPECT_LE(relativeError(backprojected(system, y), right.transposeTimes(y)), limitFor(precision));
        const double adjointGap = std::abs(inner(x, backprojected(system, ax)) / inner(ax, ax) - 1);
        EXPECT_LE(adjointGap, precision == Precision::exact ? 1e-5 : 1e-3);

        const Array diagonal = unwritten(volume);
        system.squaredWeights(diagonal, progress);
        EXPECT_LE(relativeError(fetched(diagonal), right.squaredWeights()), limitFor(precision));
    }

    void expectMatchInBothPrecisions() {
        const Matrix right = matrix();
        for (const Precision precision : precisions) expectMatch(*projector(precision), right);
    }

    const Case scan = caseNamed(variant());
    const Shape volume = scan.grid.size, stack = scan.geometry.stackShape();
    const Values x = noise(volume, 1), y = noise(stack, 2);
};

TEST_P(Projector, MatchesFloat64AndItsTranspose) {
    expectMatchInBothPrecisions();
}

TOMODESK_ON_EACH_DEVICE(Projector, projectorCases());

class RandomProjector : public Projector {};

TEST_P(RandomProjector, MatchesFloat64AndItsTranspose) {
    expectMatchInBothPrecisions();
}

TEST_P(RandomProjector, IsLinearAndCloseToTheExactOneOfTheCpu) {
    const auto cpu =
        makeProjector(Workspace(openBackend("cpu"), Precision::exact), scan.geometry, scan.grid, scan.supersampling);
    const Values other = noise(volume, 3);
    const Array ax = Array::allocate(stack), aty = Array::allocate(volume);
    cpu->project(arrayOf(combined(2, x, -0.5, other), volume), ax, progress);
    cpu->backproject(arrayOf(y, stack), aty, progress);
    for (const Precision precision : precisions) {
        SCOPED_TRACE(nameOf(precision));
        const auto system = projector(precision);
        const Values sum = combined(2, projected(*system, x), -0.5, projected(*system, other));
        EXPECT_LE(relativeError(sum, valuesOf(ax)), limitFor(precision));
        EXPECT_LE(relativeError(backprojected(*system, y), valuesOf(aty)), limitFor(precision));
    }
}

TEST_P(RandomProjector, EqualsItsStoredMatrix) {
    const SparseMatrix stored =
        buildSystemMatrix(scan.geometry, scan.grid, scan.supersampling, Index{1} << 30, progress);
    const auto system = makeMatrixOperator(Workspace(backend, Precision::exact), stored, volume, stack);
    const Matrix right = matrix();
    expectMatch(*system, right);

    const auto part = system->everyNthView(1, 3);
    const Array result = strided(part->stackShape());
    part->project(strided(x, volume), result, progress);
    EXPECT_LE(relativeError(fetched(result), valuesOf(arrayOf(right.times(x), stack).everyNthPlane(1, 3))),
              limitFor(Precision::exact));
}

TOMODESK_ON_EACH_DEVICE(RandomProjector, randomCases());

class ProjectorCalls : public Projector {
protected:
    const Matrix right = matrix();
    const Values ax = right.times(x), aty = right.transposeTimes(y);
};

TEST_P(ProjectorCalls, TakesValuesOfAnyMagnitude) {
    const auto system = projector(Precision::fast);
    for (const double scale : {1e7, 1e-8}) {
        SCOPED_TRACE(scale);
        const auto times = [&](const Values& values) { return combined(scale, values, 0, values); };
        EXPECT_LE(relativeError(projected(*system, times(x)), times(ax)), limitFor(Precision::fast));
        EXPECT_LE(relativeError(backprojected(*system, times(y)), times(aty)), limitFor(Precision::fast));
    }
    EXPECT_EQ(norm(projected(*system, Values(x.size()))), 0);
    EXPECT_EQ(norm(backprojected(*system, Values(y.size()))), 0);
}

TEST_P(ProjectorCalls, SpreadsSparsePositiveValuesToNoNegativeOne) {
    Values sparse(y.size());
    for (std::size_t k = 0; k < y.size(); k += 29) sparse[k] = k == 29 ? 1 : 1e-6 * std::abs(y[k]);
    EXPECT_GE(std::ranges::min(backprojected(*projector(Precision::fast), sparse)), 0);
}

TEST_P(ProjectorCalls, PassesOnAValueThatIsNotANumber) {
    const auto spoiled = [](Values values, Shape shape) {
        values[(shape.planes / 2 * shape.rows + shape.rows / 2) * shape.columns + shape.columns / 2] = NAN;
        return values;
    };
    for (const Precision precision : precisions) {
        SCOPED_TRACE(nameOf(precision));
        EXPECT_TRUE(std::isnan(norm(projected(*projector(precision), spoiled(x, volume)))));
        EXPECT_TRUE(std::isnan(norm(backprojected(*projector(precision), spoiled(y, stack)))));
    }
}

TEST_P(ProjectorCalls, AddsToStridedArrays) {
    const auto rays = rayViews(scan.geometry, scan.grid);
    for (const Precision precision : precisions) {
        SCOPED_TRACE(nameOf(precision));
        const ProjectorTask task{{volume, stack, scan.grid.voxel.as<float>()}, rays, precision};
        const Array forward = strided(y, stack), back = strided(x, volume), diagonal = strided(x, volume);
        backend->project(task, strided(x, volume), forward, Write::add, progress);
        backend->backproject(task, strided(y, stack), back, Write::add, progress);
        backend->squaredWeights(task, diagonal, Write::add, progress);
        EXPECT_LE(relativeError(combined(1, fetched(forward), -1, y), ax), limitFor(precision));
        EXPECT_LE(relativeError(combined(1, fetched(back), -1, x), aty), limitFor(precision));
        EXPECT_LE(relativeError(combined(1, fetched(diagonal), -1, x), right.squaredWeights()), limitFor(precision));
    }
}

TEST_P(ProjectorCalls, GivesTheSameResultInPieces) {
    for (const Precision precision : precisions) {
        SCOPED_TRACE(nameOf(precision));
        const auto system = projector(precision, Index{1} << 16);
        const Array forward = withoutAddress(arrayOf(y, stack)), back = withoutAddress(arrayOf(x, volume));
        system->project(withoutAddress(arrayOf(x, volume)), forward, progress);
        system->backproject(withoutAddress(arrayOf(y, stack)), back, progress);
        EXPECT_LE(relativeError(valuesOf(forward), ax), limitFor(precision));
        EXPECT_LE(relativeError(valuesOf(back), aty), limitFor(precision));
        system->squaredWeights(back, progress);
        EXPECT_LE(relativeError(valuesOf(back), right.squaredWeights()), limitFor(precision));
    }
}

TEST_P(ProjectorCalls, NeedsLittleScratch) {
    const auto rays = rayViews(scan.geometry, scan.grid);
    const ProjectorTask task{{volume, stack, scan.grid.voxel.as<float>()}, rays, Precision::fast};
    const Array forward = unwritten(stack), back = unwritten(volume);
    backend->limit({.scratchBytes = Index{24} << 10});
    backend->project(task, onDevice(x, volume), forward, Write::replace, progress);
    backend->backproject(task, onDevice(y, stack), back, Write::replace, progress);
    EXPECT_LE(relativeError(fetched(forward), ax), limitFor(Precision::fast));
    EXPECT_LE(relativeError(fetched(back), aty), limitFor(Precision::fast));
}

TEST_P(ProjectorCalls, PicksEveryNthView) {
    const auto part = projector(Precision::exact)->everyNthView(2, 5);
    EXPECT_LE(relativeError(projected(*part, x), valuesOf(arrayOf(ax, stack).everyNthPlane(2, 5))),
              limitFor(Precision::exact));
}

TOMODESK_ON_EACH_DEVICE(ProjectorCalls, mainCases());

}  // namespace
}  // namespace tomodesk::reference
