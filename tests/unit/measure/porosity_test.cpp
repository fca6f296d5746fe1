#include <gtest/gtest.h>

#include "engine/volume/shape/filters.hpp"
#include "engine/volume/shape/resampling.hpp"
#include "solids.hpp"

namespace tomodesk::test {
namespace {

TEST(Porosity, PoresHaveTheirVolumeAndPlaceAtAnyBlur) {
    const Grid grid = cube(64, 0.1);
    const std::vector<std::pair<Vec3, double>> pores{
        {{-1.23, 0.04, 0.51}, 0.9}, {{1.21, 0.77, -0.83}, 0.6}, {{0.8, -1.2, 0.92}, 0.4}};
    const Array sharp = solid(grid, [&](Vec3 at) {
        double depth = 2.8 - length(at);
        for (const auto& [center, radius] : pores) depth = std::min(depth, length(at - center) - radius);
        return depth;
    });
    Progress unheard;
    for (const double blur : {0.0, 0.6, 1.0}) {
        SCOPED_TRACE(blur);
        const Porosity found =
            measured(segmented(blur > 0 ? gaussianFiltered(sharp, blur, VolumeMemory(), unheard) : sharp, grid));
        ASSERT_EQ(found.pores.size(), pores.size());
        double empty = 0;
        for (std::size_t k = 0; k < pores.size(); ++k) {
            const auto [center, radius] = pores[k];
            EXPECT_NEAR(found.pores[k].diameter, 2 * radius, 0.01);
            EXPECT_LT(length(found.pores[k].center - center), 0.003);
            EXPECT_NEAR(found.pores[k].area / (4 * pi * radius * radius), 1, 0.025);
            EXPECT_GT(found.pores[k].sphericity, 0.985);
            empty += ballVolume(radius);
        }
        EXPECT_NEAR(found.materialVolume / (ballVolume(2.8) - empty), 1, 0.001);
        EXPECT_NEAR(found.porosity() / (empty / ballVolume(2.8)), 1, 0.01);
    }
}

TEST(Porosity, ATorusOnATurnedGridOfFlatVoxels) {
    Grid grid = Grid::centred({60, 72, 50}, {1, 0.8, 1.2});
    grid = turnedGrid(grid, {20, 0, 35});
    const Porosity found =
        measured(segmented(solid(grid, [](Vec3 at) { return torusDepth(at - Vec3{1, 0, 2}, 17, 7) / 1.5; }), grid));
    ASSERT_EQ(found.particles.size(), 1U);
    EXPECT_TRUE(found.pores.empty());
    const double volume = 2 * pi * pi * 17 * 7 * 7, area = 4 * pi * pi * 17 * 7;
    EXPECT_NEAR(found.materialVolume / volume, 1, 0.006);
    EXPECT_NEAR(found.surfaceArea / area, 1, 0.006);
    EXPECT_NEAR(found.particles[0].sphericity, std::cbrt(36 * pi * volume * volume) / area, 0.005);
    EXPECT_LT(length(found.particles[0].center - Vec3{1, 0, 2}), 0.02);
}

TEST(Porosity, LimitsCutBetweenVoxelsAndTheirFacesAreNoSurface) {
    const Grid grid = cube(48);
    const Array plate = solid(grid, [](Vec3 at) { return 6.2 - std::abs(at.z - 0.4); });
    const auto expect = [&](const VolumeLimit& limit, double face) {
        const Porosity found = measured(segmented(plate, grid, {0.5, limit}));
        EXPECT_NEAR(found.materialVolume / (12.4 * face), 1, 0.015);
        EXPECT_NEAR(found.surfaceArea / (2 * face), 1, 0.02);
        EXPECT_TRUE(found.particles.at(0).cut);
    };
    expect({}, 48 * 48);
    expect({.box = {{{-15.2, -99, -20}, {14.9, 10.3, 20}}}}, 30.1 * 34.3);
    expect({.cylinder = {{1, -2, 17.3, -20, 20}}}, pi * 17.3 * 17.3);
}

TEST(Porosity, SpecksAndLesserPartsJoinWhatSurroundsThem) {
    const Grid grid = cube(56);
    // A shell that holds a loose bead, and beside it a smaller one.
    const Array values = solid(grid, [](Vec3 at) {
        const double here = length(at - Vec3{-8, 0, 0}), there = length(at - Vec3{18, 12, 0});
        return std::max({3 - std::abs(here - 13), 4 - here, 2 - std::abs(there - 5)});
    });
    const Porosity all = measured(segmented(values, grid));
    EXPECT_EQ(all.particles.size(), 3U);
    ASSERT_EQ(all.pores.size(), 2U);
    EXPECT_NEAR(all.pores[0].volume / (ballVolume(10) - ballVolume(4)), 1, 0.01);

    const Porosity largest = measured(segmented(values, grid, {.threshold = 0.5, .largestOnly = true}));
    EXPECT_EQ(largest.particles.size(), 1U);
    ASSERT_EQ(largest.pores.size(), 1U);
    EXPECT_NEAR(largest.poreVolume / ballVolume(10), 1, 0.01);

    const Segmentation coarse = segmented(values, grid, {.threshold = 0.5, .smallestVoxels = 400});
    EXPECT_EQ(coarse.specks, 2);
    EXPECT_NEAR(measured(coarse).particles.at(1).volume / ballVolume(7), 1, 0.01);
}

TEST(Porosity, SlicesAndSizesAddUpToTheTotals) {
    const Grid grid = Grid::centred({44, 40, 36}, {0.5, 0.5, 0.5}, {3, 2, 1});
    const Segmentation segmentation = segmented(
        solid(
            grid,
            [](Vec3 at) { return std::min(8 - length(at - Vec3{3, 2, 1}), length(at - Vec3{5.25, 0.25, 2.25}) - 3); }),
        grid);
    const Porosity found = measured(segmentation);
    Progress unheard;
    for (int axis = 0; axis < 3; ++axis) {
        const std::vector<SlicePorosity> slices = porosityAlong(axis, segmentation, found, unheard);
        double material = 0, moment = 0;
        for (const SlicePorosity& slice : slices) {
            material += slice.materialArea * 0.5;
            moment += slice.poreArea * 0.5 * slice.position;
        }
        EXPECT_NEAR(material, found.materialVolume, 1e-6);
        EXPECT_NEAR(moment / found.poreVolume, (Vec3{5.25, 0.25, 2.25}[axis]), 1e-6);
        EXPECT_TRUE(std::isnan(slices.back().porosity()));
    }
    const SizeClass last = sizeDistribution(found.pores).back();
    EXPECT_EQ(last.count, 1);
    EXPECT_LE(last.low, found.pores[0].diameter);
    EXPECT_GT(last.high, found.pores[0].diameter);
    EXPECT_EQ(last.volume, found.poreVolume);
}

TEST(Porosity, EveryPieceOfNoiseHasAVolumeAndAPlace) {
    const Grid grid = cube(20);
    for (const double threshold : {0.2, 0.5, 0.93}) {
        const Porosity found =
            measured(segmented(whiteNoise(grid, 3), grid, {.threshold = threshold, .smallestVoxels = 1}));
        for (const auto* features : {&found.pores, &found.particles})
            for (const Feature& feature : *features) {
                EXPECT_GT(feature.volume, 0);
                EXPECT_GT(feature.sphericity, 0);
                EXPECT_LT(length(feature.center), 18);
            }
    }
}

TEST(PrincipalAxes, LayAnEllipsoidAlongZ) {
    const Grid grid = cube(48);
    const Grid own = turnedGrid(Grid{}, {25, -40, 70});
    const Array values =
        solid(grid, [&](Vec3 at) { return 8 * (1 - length(scaled(own.alongAxes(at), {1 / 20., 1 / 6., 1 / 12.}))); });
    Progress unheard;
    const Grid turned = turnedGrid(own, principalTurn(segmented(values, grid), unheard));
    EXPECT_GT(std::abs(turned.axes[0].z), 0.999);
    EXPECT_GT(std::abs(turned.axes[1].y), 0.999);
}

}  // namespace
}  // namespace tomodesk::test
