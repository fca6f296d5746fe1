#include "kernels/cpu/projector/projector.hpp"

#include <map>
#include <numeric>

#include "engine/geometry/voxel_space.hpp"
#include "kernels/base/errors.hpp"
#include "support.hpp"

namespace tomodesk::cpu {
namespace {

/// A task with random arrays, which serve both as inputs and as what the outputs hold at first.
class Problem {
public:
    Problem(Random& random, const Geometry& geometry, const Grid& grid, int detectorSampling = 1, int voxelSampling = 1)
        : views_(rayViews(geometry, grid)),
          task_{{grid.size, geometry.stackShape(), grid.voxel.as<float>(), detectorSampling, voxelSampling}, views_},
          volume_(random.noise(grid.size)),
          stack_(random.noise(geometry.stackShape())) {}

    Array run(Pass pass, bool stopped = false) const {
        Progress progress;
        if (stopped) progress.requestStop();
        Array output = copyOf(pass == Pass::forward ? stack_ : volume_);
        if (pass == Pass::forward) project(task_, volume_.block(), output.block(), progress);
        if (pass == Pass::backward) backproject(task_, stack_.block(), output.block(), progress);
        if (pass == Pass::squared) squaredWeights(task_, output.block(), progress);
        return output;
    }

    Method method() const { return methodFor(task_); }

    void expectTheSharedWeights(Method method) const {
        EXPECT_EQ(methodFor(task_), method);
        const auto x = doubles(volume_), y = doubles(stack_);
        auto forward = y, backward = x, squared = x;
        const Shape grid = volume_.shape(), detector = stack_.shape();
        for (int pixel = 0; pixel < detector.count(); ++pixel) {
            std::map<Index, double> row;
            forEachWeight(task_.layout, views_[pixel / detector.planeSize()], pixel % detector.columns,
                          pixel / detector.columns % detector.rows, [&](int i, int j, int k, float weight) {
                              row[(k * grid.rows + j) * grid.columns + i] += weight;
                          });
            for (const auto& [voxel, weight] : row)
                forward[pixel] += weight * x[voxel], backward[voxel] += weight * y[pixel],
                    squared[voxel] += weight * weight;
        }
        EXPECT_NE(forward, y) << "no ray meets the grid";

        forEachInstructionSet([&] {
            const Array projected = run(Pass::forward), backprojected = run(Pass::backward);
            EXPECT_LT(relativeError(projected, forward), 3e-5);
            EXPECT_LT(relativeError(backprojected, backward), 3e-5);
            EXPECT_LT(relativeError(run(Pass::squared), squared), 3e-5);
            const auto ax = doubles(projected), aty = doubles(backprojected);
            const double left = dot(ax, y) - dot(y, y), right = dot(aty, x) - dot(x, x);
            // Products of independent noise sum to about the norm of one factor.
            EXPECT_NEAR(left, right, 1e-5 * std::sqrt(dot(ax, ax)));
        });
    }

private:
    static double dot(const std::vector<double>& a, const std::vector<double>& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    }

    std::vector<RayView> views_;
    ProjectorTask task_;
    Array volume_, stack_;
};

Method uprightMethod(Beam beam) {
    return beam == Beam::cone ? Method::rising : Method::level;
}

class Projector : public testing::TestWithParam<Beam> {};

TEST_P(Projector, HasTheSharedWeightsForAnyRatioOfVoxelToPixel) {
    Random random(1);
    for (const double voxel : {0.13, 0.5, 0.9, 1.0, 1.3, 2.0, 4.1, 7.0}) {
        SCOPED_TRACE(voxel);
        const double across = clamped(voxel, 0.5, 2.0);
        Problem(random, random.scan(GetParam(), {37, random.whole(9, 21), 5}).geometry(),
                Grid::centred({35, 19, random.whole(3, 21)}, {across, 1.1 * across, voxel}))
            .expectTheSharedWeights(uprightMethod(GetParam()));
    }
}

TEST_P(Projector, HasTheSharedWeightsForTallGridsAndHelicalScans) {
    Random random(2);
    for (const Index planes : {64, 77, 301}) {
        CircularScan scan = random.scan(GetParam(), {7, planes / 2, 4});
        scan.helicalPitch = planes == 64 ? 0 : static_cast<double>(planes) / 2;
        Geometry geometry = scan.geometry();
        geometry.views[1].v = -geometry.views[1].v;
        Problem(random, geometry, Grid::centred({6, 5, planes}, {1, 1, planes > 100 ? 0.6 : 1}))
            .expectTheSharedWeights(planes > 100 && GetParam() == Beam::cone ? Method::general
                                                                             : uprightMethod(GetParam()));
    }
    CircularScan scan = random.scan(GetParam(), {9, 13, 12});
    scan.helicalPitch = 250;
    Problem(random, scan.geometry(), Grid::centred({7, 6, 600}, {1, 1, 0.7})).expectTheSharedWeights(Method::rising);
}

TEST_P(Projector, HasTheSharedWeightsForOneSlice) {
    Random random(3);
    for (const double voxel : {0.3, 1.0, 2.5})
        Problem(random, random.scan(GetParam(), {91, 1, 9}).geometry(), Grid::centred({71, 133, 1}, {voxel, voxel, 1}))
            .expectTheSharedWeights(Method::planar);
    Problem(random, random.scan(GetParam(), {21, 5, 4}).geometry(), Grid::centred({17, 18, 2}, {1, 1, 1.4}))
        .expectTheSharedWeights(GetParam() == Beam::cone ? Method::rising : Method::planar);
}

TEST_P(Projector, HasTheSharedWeightsOverSeveralBatchesOfViews) {
    Random random(4);
    Problem(random, random.scan(GetParam(), {3, 4, 2500}).geometry(), Grid::centred({4, 3, 3}, {1, 1, 1}))
        .expectTheSharedWeights(uprightMethod(GetParam()));
}

TEST_P(Projector, HasTheSharedWeightsForTiltsAndSupersampling) {
    Random random(5);
    for (int round = 0; round < 6; ++round) {
        SCOPED_TRACE(round);
        CircularScan scan = random.scan(GetParam(), {13, 9, 4});
        scan.tilt = random.real(round == 0 ? 20 : 1, 30);
        if (GetParam() == Beam::fan) scan.pixelHeight = 4;
        if (GetParam() != Beam::fan) scan.axisTilt = 13 * round;
        Problem(random, scan.geometry(), Grid::centred({19, 11, 17}, {0.9, 1, 1.2}), 1 + round % 2, 1 + round % 3)
            .expectTheSharedWeights(Method::general);
    }
}

TEST_P(Projector, GivesTheSameBitsOnAnyNumberOfThreads) {
    Random random(6);
    for (const auto& [rows, tilt, sampling] : {std::tuple{1, 0, 1}, {19, 0, 1}, {9, 3, 1}, {3, 0, 2}}) {
        CircularScan scan = random.scan(GetParam(), {70, rows, 5});
        scan.tilt = tilt;
        const Problem problem(random, scan.geometry(), Grid::centred({67, 70, rows}, {1, 1, 1}), sampling);
        for (const Pass pass : {Pass::forward, Pass::backward, Pass::squared}) {
            const auto values = [&] { return problem.run(pass).values(); };
            EXPECT_TRUE(onThreads(1, values) == onThreads(5, values));
            EXPECT_THROW(problem.run(pass, true), Stopped);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Beams, Projector, testing::Values(Beam::parallel, Beam::fan, Beam::cone));

TEST(LeaningProjector, HasTheSharedWeightsAcrossBoxesAtAnySpacingOfRays) {
    Random random(10);
    for (const Beam beam : {Beam::parallel, Beam::fan, Beam::cone})
        for (const double height : {0.6, 1.0, 1.3, 2.2, 5.0}) {
            SCOPED_TRACE(height);
            CircularScan scan = random.scan(beam, {21, random.whole(20, 45), 4});
            if (beam == Beam::fan) scan.pixelHeight = 2;
            // Rays at 45 degrees change their axis within a column.
            scan.tilt = random.real(-3, 3);
            scan.angles[0] = 45;
            Geometry geometry = scan.geometry();
            geometry.views[1].v = -geometry.views[1].v;
            Problem(random, geometry, Grid::centred({35, 39, random.whole(4, 30)}, {0.7, 0.6, height}))
                .expectTheSharedWeights(Method::leaning);
        }
    CircularScan tall = random.scan(Beam::parallel, {5, 150, 19});
    tall.tilt = 1;
    Problem(random, tall.geometry(), Grid::centred({4, 5, 140}, {1, 1, 1})).expectTheSharedWeights(Method::leaning);
}

TEST(LeaningProjector, HasTheSharedWeightsForLaminographyAndFreeVectors) {
    Random random(11);
    int leaning = 0;
    for (int round = 0; round < 40; ++round) {
        SCOPED_TRACE(round);
        CircularScan scan = random.scan(round % 2 ? Beam::cone : Beam::parallel, {15, random.whole(4, 37), 2});
        scan.axisTilt = random.real(-30, 30);
        Geometry geometry = scan.geometry();
        const auto nudge = [&] { return Vec3{random.real(-1, 1), random.real(-1, 1), random.real(-1, 1)} * 0.1; };
        for (View& view : geometry.views) {
            view.u = view.u + nudge();
            view.v = view.v + nudge();
        }
        const Shape size{random.whole(1, 34), random.whole(1, 34), random.whole(4, 30)};
        const Problem problem(random, geometry, Grid::centred(size, {1, 1, random.real(0.7, 2)}));
        problem.expectTheSharedWeights(problem.method());
        leaning += problem.method() == Method::leaning;
    }
    EXPECT_GT(leaning, 20);
}

TEST(WideProjector, HasTheSharedWeightsOverSeveralGroupsOfSubvolumes) {
    Random random(9);
    Problem(random, random.scan(Beam::parallel, {270, 1, 3}).geometry(), Grid::centred({530, 515, 1}, {0.5, 0.5, 1}))
        .expectTheSharedWeights(Method::planar);
    Problem(random, random.scan(Beam::cone, {45, 4, 3}).geometry(), Grid::centred({240, 230, 4}, {0.2, 0.2, 1}))
        .expectTheSharedWeights(Method::rising);
}

TEST(DivergentProjector, HasTheSharedWeightsOnACylinderAndWithTheSourceInTheGrid) {
    Random random(7);
    for (const Beam beam : {Beam::fan, Beam::cone}) {
        CircularScan scan = random.scan(beam, {45, 11, 6});
        scan.detector = DetectorShape::cylindrical;
        scan.pixelWidth = 9;
        Problem(random, scan.geometry(), Grid::centred({41, 39, 9}, {6, 6, 3}))
            .expectTheSharedWeights(uprightMethod(beam));
    }
}

TEST(DivergentProjector, LeavesSteepRaysToTheGeneralMethod) {
    Random random(8);
    Problem(random, random.scan(Beam::cone, {9, 41, 3}).geometry(), Grid::centred({9, 8, 90}, {2, 2, 0.3}))
        .expectTheSharedWeights(Method::general);
}

}  // namespace
}  // namespace tomodesk::cpu
