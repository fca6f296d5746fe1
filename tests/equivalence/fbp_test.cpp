#include "engine/operator/fbp/fbp.hpp"

#include "engine/geometry/voxel_space.hpp"
#include "tests/equivalence/cases.hpp"
#include "tests/equivalence/device_test.hpp"
#include "tests/reference/fbp.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

class Fbp : public DeviceTest {
protected:
    Values reconstructed(const Workspace& workspace, const Array& projections, const Array& volume) {
        tomodesk::filteredBackprojection(workspace, plan, projections, scan.grid, volume, progress);
        return fetched(volume);
    }

    Values reconstructed(Precision precision, const Values& values) {
        return reconstructed(Workspace(backend, precision), onDevice(values, stack), unwritten(scan.grid.size));
    }

    Values expected() const { return filteredBackprojection(scan.geometry, plan, data, scan.grid); }

    const Case scan = caseNamed(variant());
    const FbpPlan plan = planFbp(scan.geometry, scan.filter, progress);
    const Shape stack = scan.geometry.stackShape();
    const Values data = noise(stack, 1);
};

TEST_P(Fbp, MatchesFloat64) {
    Values right, exact, fast;
    // The relative error of a few sums of noise is a matter of luck, so a tiny grid takes many scans.
    for (unsigned seed = 1; right.size() < 64; ++seed) {
        const Values values = noise(stack, seed);
        std::ranges::copy(filteredBackprojection(scan.geometry, plan, values, scan.grid), std::back_inserter(right));
        std::ranges::copy(reconstructed(Precision::exact, values), std::back_inserter(exact));
        std::ranges::copy(reconstructed(Precision::fast, values), std::back_inserter(fast));
    }
    // Float32 rounds a position in proportion to its size.
    EXPECT_LE(relativeError(exact, right), limitFor(Precision::exact) * std::max(1.0, stack.columns / 1000.0));
    EXPECT_LE(relativeError(fast, exact), limitFor(Precision::fast));
}

TOMODESK_ON_EACH_DEVICE(Fbp, fbpCases());

class FbpCalls : public Fbp {};

TEST_P(FbpCalls, TakesValuesOfAnyMagnitude) {
    const Values right = expected();
    for (const Precision precision : precisions)
        for (const double scale : {1e7, 1e-8}) {
            const Values ours = reconstructed(precision, combined(scale, data, 0, data));
            EXPECT_LE(relativeError(ours, combined(scale, right, 0, right)), limitFor(precision))
                << nameOf(precision) << ", values of " << scale;
        }
    EXPECT_EQ(norm(reconstructed(Precision::fast, Values(data.size()))), 0);
}

TEST_P(FbpCalls, AddsToStridedArrays) {
    const Values right = expected(), before = noise(scan.grid.size, 2, norm(right) / std::sqrt(right.size()));
    const FilterTask task{plan.layout, plan.views, plan.columnWeights, plan.response};
    for (const Precision precision : precisions) {
        const Array volume = strided(before, scan.grid.size);
        const auto filtered = backend->filter(task, strided(data, stack), precision, progress);
        backend->backprojectFiltered(*filtered, viewMaps(plan.upright, scan.grid), {}, volume, Write::add, progress);
        EXPECT_LE(relativeError(combined(1, fetched(volume), -1, before), right), limitFor(precision))
            << nameOf(precision);
    }
}

class FbpOfOutliers : public DeviceTest {};

TEST_P(FbpOfOutliers, KeepsTheOtherSlicesPrecise) {
    const Geometry geometry = scanOf(variant() == "cone" ? Beam::cone : Beam::parallel, {1024, 8, 24});
    const Grid grid = Grid::centred({16, 16, 8}, {1, 1, 1}, {90, 40, 0});
    const FbpPlan plan = planFbp(geometry, {}, progress);
    Values values = lineIntegrals({{{}, {450, 450, 1e5}, 1e-3}}, geometry, 1);
    const Values right = filteredBackprojectionAt(geometry, plan, arrayOf(values, geometry.stackShape()).block().data,
                                                  {grid.position({0, 0, 2})});
    for (const double extreme : {1.0, 1e3, 1e6}) {
        values[300] = extreme;
        const Array volume = unwritten(grid.size);
        tomodesk::filteredBackprojection(Workspace(backend), plan, onDevice(values, geometry.stackShape()), grid,
                                         volume, progress);
        EXPECT_NEAR(fetched(volume.planes({2, 3}))[0] / right[0], 1, 1e-3) << extreme;
    }
}

const std::vector<std::string> beams{"parallel", "cone"};
TOMODESK_ON_EACH_DEVICE(FbpOfOutliers, beams);

class FbpField : public Fbp {};

TEST_P(FbpField, LeavesZerosOutsideTheFieldOfViewAndTheRestAsItWas) {
    // Wide enough for whole blocks to be skipped, and a radius that meets no voxel's centre.
    Grid grid = scan.grid;
    grid.size.columns += 70;
    FbpPlan skipping = plan;
    const Vec3 middle = scan.grid.middle();
    skipping.radius = std::hypot(middle.x, middle.y) + 0.3137 * scan.grid.size.columns * grid.voxel.x;
    const Workspace workspace(backend, Precision::fast);
    const auto volumeOf = [&](const FbpPlan& used) {
        const Array volume = unwritten(grid.size);
        tomodesk::filteredBackprojection(workspace, used, onDevice(data, stack), grid, volume, progress);
        return fetched(volume);
    };
    Values right = volumeOf(plan);
    for (Index k = 0; k < grid.size.count(); ++k) {
        const Shape size = grid.size;
        const Vec3 at = grid.position(
            Vector3<Index>{k % size.columns, k / size.columns % size.rows, k / size.planeSize()}.as<double>());
        if (std::hypot(at.x, at.y) > skipping.radius) right[k] = 0;
    }
    EXPECT_EQ(norm(combined(1, volumeOf(skipping), -1, right)), 0);
}

const std::vector<std::string> fieldCases{"parallel",     "parallelSeventySlices", "fanOneRow",       "cone",
                                          "coneOneSlice", "coneObliqueSlice",      "coneUprightSlice"};
TOMODESK_ON_EACH_DEVICE(FbpField, fieldCases);

TEST_P(FbpCalls, GivesTheSameResultInPieces) {
    const Values right = expected();
    const Array projections = arrayOf(data, stack);
    for (const Precision precision : precisions)
        for (const Index blockBytes : {Index{0}, Index{1} << 17, Index{1} << 14}) {
            const Workspace workspace(backend, precision, blockBytes);
            const Array volume = arrayOf(Values(right.size(), NAN), scan.grid.size);
            EXPECT_LE(
                relativeError(reconstructed(workspace, withoutAddress(projections), withoutAddress(volume)), right),
                limitFor(precision))
                << nameOf(precision) << ", file to file in blocks of " << blockBytes;
            EXPECT_LE(relativeError(reconstructed(workspace, projections, volume), right), limitFor(precision))
                << nameOf(precision) << ", host to host in blocks of " << blockBytes;
        }
}

TEST_P(FbpCalls, MakesTheVolumesSlicesFromAFilteredScan) {
    const Shape size = scan.grid.size;
    const Array whole = arrayOf(expected(), size);
    for (const Precision precision : precisions)
        for (const Index z : {Index{1}, size.planes / 2}) {
            const Grid slice = scan.grid.slab({z, z + 1});
            const FilteredScan filtered(Workspace(backend, precision), plan, arrayOf(data, stack),
                                        FilteredScan::rowsFor(plan, slice), progress);
            const Array ours = Array::allocate(slice.size);
            filtered.backproject(slice, ours, progress);
            EXPECT_LE(relativeError(valuesOf(ours), valuesOf(whole.planes({z, z + 1}))), limitFor(precision))
                << nameOf(precision) << ", slice " << z;
        }
}

TOMODESK_ON_EACH_DEVICE(FbpCalls, mainCases());

}  // namespace
}  // namespace tomodesk::reference
