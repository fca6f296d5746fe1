#include "engine/volume/segment/threshold.hpp"

#include <gtest/gtest.h>

#include "engine/volume/shape/filters.hpp"
#include "solids.hpp"

namespace tomodesk::test {
namespace {

const Grid grid = Grid::centred({96, 96, 48}, {1, 1, 1});

std::optional<MaterialLevels> levelsIn(const Array& values, const VolumeLimit& limit = {}) {
    Progress unheard;
    return findMaterialLevels(values, grid, limit, VolumeMemory(), unheard);
}

/// With noise, and with `corners` beyond the field of view.
template <class Value>
Array scanned(Value value, double noise, std::optional<double> corners = {}) {
    const double field = corners ? 48 : INFINITY, padding = corners.value_or(0);
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    return sampled(
        grid, [&](Vec3 at) { return std::hypot(at.x, at.y) > field ? padding : value(at) + noise * normal(random); });
}

double rod(Vec3 at) {
    return filled(25 - std::hypot(at.x - 3, at.y));
}

TEST(Threshold, LiesHalfWayAtAnyNoise) {
    for (const double noise : {0.0, 0.02, 0.1, 0.3, 0.8}) {
        SCOPED_TRACE(noise);
        const MaterialLevels levels = levelsIn(scanned([](Vec3 at) { return 7 + rod(at); }, noise)).value();
        EXPECT_NEAR(levels.threshold(), 7.5, 0.005 + 0.06 * noise);
        EXPECT_NEAR(levels.noise, noise, 0.1 * noise);
        EXPECT_EQ(levels.smoothing() > 0, noise > 0.05);
    }
}

TEST(Threshold, LiesHalfWayForThinWallsAndGapsInNoise) {
    for (const double thickness : {2.2, 3.0, 4.0})
        for (const double noise : {0.06, 0.12, 0.2, 0.3}) {
            SCOPED_TRACE(testing::Message() << thickness << " voxels, noise " << noise);
            const auto wall = [&](Vec3 at) { return filled(thickness / 2 - std::abs(length(at) - 30)); };
            EXPECT_NEAR(levelsIn(scanned(wall, noise)).value().threshold(), 0.5, 0.02 + 0.12 * noise);
            EXPECT_NEAR(levelsIn(scanned([&](Vec3 at) { return 1 - wall(at); }, noise)).value().threshold(), 0.5,
                        0.02 + 0.12 * noise);
        }
}

TEST(Threshold, KeepsTheLevelsOfABulkBesideThinFeatures) {
    const auto lattice = [](double along) { return std::remainder(along, 12); };
    const auto withWires = [&](Vec3 at) {
        const double wire = filled(1 - std::hypot(lattice(at.x + 0.2 * at.z), lattice(at.y + 0.1 * at.z)));
        return rod(at) + (std::hypot(at.x, at.y) > 33 ? 6 * wire : 0);
    };
    const auto withPores = [&](Vec3 at) {
        return rod(at) * filled(length(Vec3{lattice(at.x), lattice(at.y), lattice(at.z)}) - 2);
    };
    for (const double noise : {0.05, 0.1, 0.15}) {
        EXPECT_NEAR(levelsIn(scanned(withWires, noise)).value().threshold(), 0.5, 0.03) << noise;
        EXPECT_NEAR(levelsIn(scanned(withPores, noise)).value().air, 0, 0.04) << noise;
    }
}

TEST(Threshold, IgnoresTheCorners) {
    for (const double corners : {-3.0, 0.0, 5.0, double{NAN}})
        for (const double noise : {0.0, 0.05})
            EXPECT_NEAR(levelsIn(scanned([](Vec3 at) { return 2 + rod(at); }, noise, corners)).value().threshold(), 2.5,
                        0.01)
                << corners << " " << noise;
}

TEST(Threshold, IgnoresTheCornersOfATurnedVolume) {
    std::mt19937 random(1);
    std::normal_distribution<double> noise(0, 0.05);
    const auto turned = [&](Vec3 at) {
        const bool inside = std::max(std::abs(0.94 * at.x + 0.34 * at.y), std::abs(0.94 * at.y - 0.34 * at.x)) < 37.5;
        return inside ? 2 + rod(at) + noise(random) : 0;
    };
    EXPECT_NEAR(levelsIn(sampled(grid, turned)).value().threshold(), 2.5, 0.01);
}

TEST(Threshold, DoesNotDependOnHowMuchThereIsOfEach) {
    const auto bead = [](Vec3 at) { return filled(6 - length(at - Vec3{10, 5, 3})); };
    EXPECT_NEAR(levelsIn(scanned(bead, 0.06)).value().threshold(), 0.5, 0.03);
    EXPECT_NEAR(levelsIn(scanned([&](Vec3 at) { return 1 - bead(at); }, 0.06, 0)).value().threshold(), 0.5, 0.03);
    EXPECT_NEAR(levelsIn(scanned([](Vec3 at) { return filled(5 - std::abs(at.z - 0.3)); }, 0.03)).value().threshold(),
                0.5, 0.01);
}

TEST(Threshold, IsNotFooledBySlicesThatLieInAFace) {
    for (const double noise : {0.0, 0.02})
        for (int quarters = 12; quarters < 40; ++quarters) {
            const auto plate = [&](Vec3 at) {
                return filled(std::min({40 - std::abs(at.x), 30 - std::abs(at.y), quarters / 4.0 - std::abs(at.z)}));
            };
            EXPECT_NEAR(levelsIn(scanned(plate, noise)).value().threshold(), 0.5, 0.02) << noise << " " << quarters;
        }
}

TEST(Threshold, TakesInAllOfASampleOfSeveralMaterials) {
    const auto withMetal = [](Vec3 at) { return rod(at) + 20 * filled(6 - length(at)); };
    EXPECT_NEAR(levelsIn(scanned(withMetal, 0.05)).value().threshold(), 0.5, 0.02);
    EXPECT_NEAR(levelsIn(scanned(withMetal, 0.4)).value().threshold(), 0.5, 0.05);
    const auto coated = [](Vec3 at) { return rod(at) - 0.45 * filled(17 - std::hypot(at.x, at.y)); };
    EXPECT_NEAR(levelsIn(scanned(coated, 0.05)).value().threshold(), 0.275, 0.02);
}

TEST(Threshold, IsNotMadeUp) {
    const auto one = [](Vec3) { return 1.0; };
    Progress unheard;
    EXPECT_FALSE(levelsIn(scanned(one, 0)));
    EXPECT_FALSE(levelsIn(scanned(one, 0.1)));
    EXPECT_FALSE(levelsIn(scanned(one, 0.1, 0)));
    // The filter makes blots of the outermost voxels.
    const VolumeLimit inner{.box = {{{-42, -42, -18}, {42, 42, 18}}}};
    for (const double blur : {1.0, 2.5})
        EXPECT_FALSE(levelsIn(gaussianFiltered(scanned(one, 0.1), blur, VolumeMemory(), unheard), inner)) << blur;
    EXPECT_FALSE(levelsIn(scanned([](Vec3 at) { return 1 + dot(at, at) / 9000; }, 0.01)));
    EXPECT_FALSE(levelsIn(scanned(rod, 0.05), {.cylinder = {{3, 0, 18, -99, 99}}}));
}

}  // namespace
}  // namespace tomodesk::test
