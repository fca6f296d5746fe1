#include "engine/align/alignment.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "engine/core/read_only_storage.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk {
namespace {

using namespace reference;
using testing::HasSubstr;

/// A pixel is 1 mm at the axis, and the fan is 23 degrees wide.
CircularScan circular(Beam beam, double arc, Index rows, Index views = 120) {
    return {.beam = beam,
            .columns = 96,
            .rows = rows,
            .angles = evenAngles(views, arc, 17),
            .pixelWidth = beam == Beam::parallel ? 1.0 : 2.0,
            .pixelHeight = beam == Beam::parallel ? 1.0 : 2.0,
            .sourceAxis = 240,
            .sourceDetector = 480};
}

class Aligning : public testing::TestWithParam<unsigned> {
protected:
    double between(double low, double high) { return std::uniform_real_distribution(low, high)(random); }

    /// A body off the axis, with beads at heights up to `height`.
    Phantom sample(double height) {
        Phantom phantom{{{between(-3, 3), between(-3, 3), 0}, {32, 27, 60}, 0.005}};
        for (int bead = 0; bead < 10; ++bead)
            phantom.push_back({{between(-18, 18), between(-18, 18), between(-height, height)}, {3, 3, 3}, 0.02});
        return phantom;
    }
    Array measured(const Phantom& phantom, const CircularScan& scan, double deviation = 0.003) {
        const Geometry geometry = scan.geometry();
        const Values exact = lineIntegrals(phantom, geometry, scan.rows > 1 ? 1 : 3);
        return arrayOf(combined(1, exact, 1, noise(geometry.stackShape(), random(), deviation)), geometry.stackShape());
    }
    /// Knows neither the center nor the tilt.
    Alignment find(const Array& integrals, CircularScan scan) {
        scan.center.reset();
        scan.tilt = 180 * std::round(scan.tilt / 180);
        return findAlignment(integrals, scan, Sought::centerAndTilt, progress);
    }
    static void expectNear(const std::optional<Estimate>& found, double right, double tolerance) {
        ASSERT_TRUE(found);
        EXPECT_NEAR(found->value, right, tolerance);
        EXPECT_NEAR(found->value, right, 4 * found->uncertainty);
        EXPECT_LT(found->uncertainty, tolerance);
    }
    Alignment expectFound(CircularScan scan, double center, double tilt = 0) {
        scan.center = center + between(-3, 3);
        scan.tilt = tilt;
        const Alignment found = find(measured(sample(0.4 * scan.rows), scan), scan);
        SCOPED_TRACE(testing::Message() << "beam " << static_cast<int>(scan.beam) << ", to " << scan.angles.back()
                                        << " degrees, center " << *scan.center << ": " << found.doubt);
        expectNear(found.center, *scan.center, 0.25);
        if (scan.rows > 1) expectNear(found.tilt, tilt, 0.3);
        return found;
    }

    std::mt19937 random{GetParam()};
    Progress progress;
};

TEST_P(Aligning, FindsCentreAndTiltOfHalfTurnsFullTurnsAndShortScans) {
    for (const auto& [beam, arc] : {std::pair{Beam::parallel, 180},
                                    {Beam::parallel, 360},
                                    {Beam::fan, 360},
                                    {Beam::cone, 360},
                                    {Beam::cone, -360},
                                    {Beam::cone, 210}}) {
        const Alignment found = expectFound(circular(beam, arc, 48), 47.5, between(-4, 4));
        EXPECT_EQ(found.direction, beam == Beam::parallel ? Direction::undecided : Direction::confirmed);
    }
}

TEST_P(Aligning, FindsTheCentreOfOneRowAndLeavesItsTiltOpen) {
    for (const Beam beam : {Beam::parallel, Beam::fan, Beam::cone})
        for (const double arc : {beam == Beam::parallel ? 180.0 : 210.0, 360.0, 720.0}) {
            const Alignment found = expectFound(circular(beam, arc, 1, 240), between(40, 55));
            EXPECT_FALSE(found.tilt);
            EXPECT_THAT(found.doubt, HasSubstr("rows"));
        }
}

TEST_P(Aligning, FindsOffsetDetectors) {
    for (const Beam beam : {Beam::parallel, Beam::fan})
        for (const double center : {14, 81}) expectFound(circular(beam, 360, 1), center);
    expectFound(circular(Beam::cone, 360, 48), 20, between(-2, 2));
}

TEST_P(Aligning, FindsANarrowOverlap) {
    CircularScan wide = circular(Beam::parallel, 360, 1, 60);
    wide.columns = 520;
    wide.pixelWidth = 0.125;
    wide.center = between(14, 18);
    Phantom grains = sample(1);
    for (int grain = 0; grain < 10; ++grain)
        grains.push_back({{between(-8, 8), between(-8, 8), 0}, {0.6, 0.6, 1}, 0.1});
    expectNear(find(measured(grains, wide), wide).center, *wide.center, 0.25);
}

TEST_P(Aligning, FollowsTheDetectorsShapeAndPlace) {
    CircularScan curved = circular(Beam::fan, 215, 1, 240);
    curved.detector = DetectorShape::cylindrical;
    expectFound(curved, 47.5);
    CircularScan odd = circular(Beam::cone, 360, 40);
    odd.pixelHeight = 2.6;
    odd.centerRow = 12;
    expectFound(odd, 47.5, between(-2, 2));
    EXPECT_EQ(expectFound(circular(Beam::cone, 360, 48), 47.5, 180 + between(-2, 2)).direction, Direction::confirmed);
}

TEST_P(Aligning, TakesAnglesInAnyOrderAndSpacing) {
    CircularScan scan = circular(Beam::fan, 360, 1, 233);
    for (Index view = 0; view < 233; ++view) scan.angles[view] = 137.507764 * view;
    expectFound(scan, 47.5);
    scan = circular(Beam::parallel, 181, 1, 181);
    std::ranges::shuffle(scan.angles, random);
    expectFound(scan, 47.5);
}

TEST_P(Aligning, IsNotMisledByStripesAndAnUnevenBeam) {
    CircularScan scan = circular(Beam::parallel, 360, 1);
    scan.center = between(40, 55);
    Values values = valuesOf(measured(sample(1), scan));
    const Values stripes = noise({96, 1, 1}, random(), 0.004);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += stripes[k % 96] + 0.001 * (k % 96) + 1e-5 * k;
    expectNear(find(arrayOf(values, {96, 1, 120}), scan).center, *scan.center, 0.25);
}

TEST_P(Aligning, NoticesTheWrongDirectionOfRotation) {
    for (const double arc : {360, 210}) {
        CircularScan scan = circular(Beam::cone, arc, 12);
        scan.center = between(42, 53);
        const Array integrals = measured(sample(4), scan);
        for (double& angle : scan.angles) angle = -angle;
        const Alignment found = findAlignment(integrals, scan, Sought::center, progress);
        EXPECT_EQ(found.direction, Direction::reversed);
        expectNear(found.center, *scan.center, 0.25);
    }
}

TEST_P(Aligning, ABallOnTheAxisShowsNeitherTiltNorDirection) {
    CircularScan scan = circular(Beam::cone, 360, 48, 60);
    scan.center = between(42, 53);
    const Alignment found = find(measured({{{0, 0, 0}, {20, 20, 20}, 0.01}}, scan), scan);
    expectNear(found.center, *scan.center, 0.25);
    EXPECT_FALSE(found.tilt);
    EXPECT_EQ(found.direction, Direction::undecided);
}

TEST_P(Aligning, SaysWhenTheDataCannotDecide) {
    const auto doubt = [&](const Phantom& phantom, const CircularScan& scan, double deviation = 0.003) {
        const Alignment found = find(measured(phantom, scan, deviation), scan);
        EXPECT_FALSE(found.center || found.tilt);
        return found.doubt;
    };
    for (const Index rows : {1, 16})
        for (const double arc : {180, 360})
            for (const double deviation : {1e-30, 0.01, 0.1})
                EXPECT_THAT(doubt({}, circular(Beam::parallel, arc, rows), deviation), HasSubstr("mirror"));
    EXPECT_THAT(doubt(sample(1), circular(Beam::parallel, 15, 1)), HasSubstr("coverage"));
    EXPECT_THAT(doubt(sample(1), circular(Beam::fan, 30, 1)), HasSubstr("coverage"));
    EXPECT_THAT(doubt(sample(1), circular(Beam::parallel, 180, 1, 1)), HasSubstr("coverage"));
    CircularScan helix = circular(Beam::cone, 360, 1);
    helix.helicalPitch = 5;
    EXPECT_THAT(doubt(sample(1), helix), HasSubstr("pitch"));
}

TEST_P(Aligning, TheShadowGivesTheCentreOfLessThanHalfATurn) {
    const CircularScan scan = circular(Beam::parallel, 160, 1);
    const Alignment found = find(measured(sample(1), scan, 0.003), scan);
    ASSERT_TRUE(found.center && found.byCentroids);
    EXPECT_NEAR(found.center->value, 0.5 * (scan.columns - 1), std::min(3 * found.center->uncertainty, 0.3));
}

class CountedRows : public ReadOnlyStorage {
public:
    explicit CountedRows(Array values) : values_(std::move(values)) {}
    void readRows(Index plane, Range rows, float* to) const override {
        count += rows.size();
        tomodesk::readRows(values_, plane, rows, to);
    }

    mutable std::atomic<Index> count = 0;

private:
    Array values_;
};

TEST_P(Aligning, ReadsOnlyWhatItNeedsAndStops) {
    const CircularScan scan = circular(Beam::parallel, 180, 100, 60);
    const auto counted = std::make_shared<CountedRows>(measured(sample(30), scan));
    const Array integrals(counted, {96, 100, 60});
    expectNear(findAlignment(integrals, scan, Sought::center, progress).center, 47.5, 0.25);
    EXPECT_EQ(counted->count, 4 * 64);
    progress.requestStop();
    EXPECT_THROW(find(integrals, scan), Stopped);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Aligning, testing::Values(1, 2, 3));

}  // namespace
}  // namespace tomodesk
