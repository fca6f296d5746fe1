#include "gui/model/display/sampling.hpp"

#include <gtest/gtest.h>

#include <random>

#include "gui/model/display/image.hpp"

namespace tomodesk::gui {
namespace {

double ramp(Vec3 at) {
    return 3 + at.x - 2 * at.y + 0.5 * at.z;
}

void forEachVoxel(const Grid& grid, const Array& values, const std::function<void(Vec3, float&)>& visit) {
    for (Index z = 0; z < grid.size.planes; ++z)
        for (Index y = 0; y < grid.size.rows; ++y)
            for (Index x = 0; x < grid.size.columns; ++x)
                visit(grid.position(Vector3<Index>{x, y, z}.as<double>()), values.block().row(z, y)[x]);
}

Array rampOn(const Grid& grid) {
    Array values = Array::allocate(grid.size);
    forEachVoxel(grid, values, [](Vec3 at, float& value) { value = static_cast<float>(ramp(at)); });
    return values;
}

TEST(Sampling, AnyPlaneOfARampHoldsTheRamp) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> any(-1, 1);
    const Grid grid = Grid::centred({13, 300, 9}, {0.5, 0.02, 0.8}, {1, -2, 3});
    const Array volume = rampOn(grid);
    Progress progress;
    for (int trial = 0; trial < 9; ++trial) {
        const Vec3 through = grid.middle() + Vec3{any(random), any(random), any(random)} * 2;
        const Grid plane = trial < 3 ? orthogonalPlane(grid, trial, through)
                                     : obliquePlane(grid, 180 * any(random), 90 * any(random), through);
        EXPECT_NEAR(dot(plane.origin - through, plane.axes[2]), 0, trial < 3 ? grid.voxel[trial] / 2 : 1e-9);
        int inside = 0;
        forEachVoxel(plane, samplePlane(grid, volume, {0, 9}, plane, progress), [&](Vec3 at, float& value) {
            const Vec3 off = grid.indexStep(at - grid.middle());
            const double beyond = std::max({std::abs(off.x) - 6, std::abs(off.y) - 149.5, std::abs(off.z) - 4});
            if (beyond > 1e-6 && beyond < 0.501) return;
            inside += beyond <= 1e-6;
            ASSERT_NEAR(value, beyond <= 1e-6 ? ramp(at) : 0, 1e-4);
        });
        EXPECT_GT(inside, 100);
    }
}

TEST(Sampling, PlanesThatAreNotKnownAreNotRead) {
    const Grid grid = Grid::centred({2, 2, 4}, {1, 1, 1});
    std::vector<float> values(16, NAN);
    std::fill_n(values.begin(), 8, 1);
    Progress progress;
    EXPECT_EQ(samplePlane(grid, Array::borrow(values.data(), grid.size), {0, 2}, orthogonalPlane(grid, 1, {}), progress)
                  .values(),
              (std::vector<float>{1, 1, 1, 1, 0, 0, 0, 0}));
}

TEST(Sampling, ReducedCopyFitsATextureAndKeepsItsPlace) {
    const Grid grid = Grid::centred({4, 2049, 3}, {1, 0.01, 2}, {5, 0, 0});
    Progress progress;
    const Volume reduced = reduceForRendering(grid, rampOn(grid), {0, 3}, progress);
    EXPECT_EQ(reduced.grid.size, (Shape{4, 683, 3}));
    forEachVoxel(reduced.grid, reduced.values, [](Vec3 at, float& value) { ASSERT_NEAR(value, ramp(at), 1e-4); });
}

TEST(Image, StatisticsAndProfileSkipWhatIsNoNumber) {
    std::vector<float> values{1, 2, 9, 3, NAN, 9, 9, 9, 9};
    const Image image = Image::slice({{3, 3, 1}, {2, 2, 2}, {10, 20, 0}}, Array::borrow(values.data(), {3, 3, 1}));
    const RegionStatistics found = statisticsIn(image, QRectF(QPointF(12.5, 23), QPointF(0, 0)));
    EXPECT_EQ(found.count, 3);
    EXPECT_DOUBLE_EQ(found.mean, 2);
    EXPECT_DOUBLE_EQ(found.deviation, 1);
    EXPECT_EQ(profileAlong(image, {10, 22, 18, 22}), (QList<QPointF>{{0, 3}, {4, 9}}));
}

TEST(Histogram, WindowIsNeverEmpty) {
    for (const float constant : {0.f, -3.f, 5.f, NAN}) {
        std::vector<float> values(10, constant);
        const Histogram histogram = Histogram::of(Array::borrow(values.data(), {10, 1, 1}));
        EXPECT_GT(histogram.bulk.width(), 0);
        EXPECT_GT(histogram.range.width(), 0);
    }
}

}  // namespace
}  // namespace tomodesk::gui
