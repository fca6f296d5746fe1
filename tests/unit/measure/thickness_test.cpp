#include <gtest/gtest.h>

#include "engine/volume/thickness/local_thickness.hpp"
#include "engine/volume/thickness/wall_distance.hpp"
#include "solids.hpp"

namespace tomodesk::test {
namespace {

/// The edge is two voxels wide, so that the surface lies where a straight line between voxels puts it.
template <class Depth>
Thickness thicknessOf(const Grid& grid, Depth depth) {
    Progress unheard;
    return localThickness(segmented(solid(grid, [&](Vec3 at) { return depth(at) / 3; }), grid), VolumeMemory(),
                          unheard);
}

TEST(Thickness, OfPlatesAtAnyAngle) {
    for (const Vec3 normal :
         {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}, unit(Vec3{1, 1, 1}), unit(Vec3{0.3, 0.1, 1})})
        for (const double wall : {0.46, 1.03}) {
            const Thickness found =
                thicknessOf(cube(48, 0.1), [&](Vec3 at) { return wall / 2 - std::abs(dot(at, normal) - 0.03); });
            EXPECT_NEAR(found.median, wall, 0.03) << normal.x << " " << normal.y;
        }
}

TEST(Thickness, OfABallAShellAndATorusHoldsUpToTheirSurfaces) {
    const auto expect = [](const Thickness& found, double wall, double tolerance) {
        EXPECT_NEAR(found.percentiles.at(1), wall, tolerance);
        EXPECT_NEAR(found.most, wall, tolerance);
        EXPECT_NEAR(found.mean, wall, tolerance);
    };
    expect(thicknessOf(cube(48), [](Vec3 at) { return 20.3 - length(at - Vec3{0.2, 0, -0.1}); }), 40.6, 0.6);
    expect(thicknessOf(cube(56), [](Vec3 at) { return 3.6 - std::abs(length(at) - 21); }), 7.2, 0.35);
    expect(thicknessOf(Grid::centred({64, 80, 20}, {1, 0.8, 1.2}), [](Vec3 at) { return torusDepth(at, 20, 8); }), 16,
           0.6);
}

TEST(Thickness, IsMappedVoxelByVoxel) {
    const Grid grid = cube(48);
    const auto depth = [](Vec3 at) { return std::max(4.1 - std::abs(at.x + 12), 7.3 - std::abs(at.x - 9)); };
    const Array map = thicknessOf(grid, depth).map;
    const std::vector<float> found = map.values();
    const std::vector<float> right = sampled(grid, [&](Vec3 at) {
                                         return depth(at) < 0 ? 0 : at.x < -4 ? 8.2 : 14.6;
                                     }).values();
    for (std::size_t k = 0; k < found.size(); ++k) ASSERT_NEAR(found[k], right[k], 0.02) << k;
}

TEST(WallDistance, EqualsASearchOfAllCrossings) {
    const Grid grid = Grid::centred({13, 11, 19}, {1, 0.7, 1.6});
    const Array values = whiteNoise(grid, 5);
    constexpr double threshold = 0.03;
    std::vector<Vec3> crossings;
    const auto valueAt = [&](Vec3 at) {
        return values.block().row(std::lround(at.z), std::lround(at.y))[std::lround(at.x)];
    };
    const auto indexOf = [&](Vec3 at) { return grid.indexAt(at); };
    sampled(grid, [&](Vec3 at) {
        for (int axis = 0; axis < 3; ++axis) {
            Vec3 step;
            step[axis] = 1;
            const Vec3 from = indexOf(at);
            if (from[axis] < 0.5) continue;
            const double along = (threshold - valueAt(from)) / (valueAt(from - step) - valueAt(from));
            if (along > 0 && along < 1) crossings.push_back(grid.position(from - step * std::clamp(along, 0.01, 0.99)));
        }
        return 0;
    });
    const std::vector<float> right = sampled(grid, [&](Vec3 at) {
                                         double least = INFINITY;
                                         for (const Vec3 crossing : crossings)
                                             least = std::min(least, length(at - crossing));
                                         return valueAt(indexOf(at)) < threshold ? 0 : least;
                                     }).values();
    Progress unheard;
    const std::vector<float> found =
        wallDistance(segmented(values, grid, {.threshold = threshold, .smallestVoxels = 1}), VolumeMemory(), unheard)
            .values();
    for (std::size_t k = 0; k < found.size(); ++k) ASSERT_NEAR(found[k], right[k], 1e-4) << k;
}

}  // namespace
}  // namespace tomodesk::test
