// FBP of helices and of circles at several heights, against phantoms, and however the work is cut.
#include <gmock/gmock.h>

#include <random>

#include "device_test.hpp"
#include "engine/core/read_only_storage.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "stand_ins.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

constexpr Index columns = 40, rows = 20, viewsEachTurn = 72;

/// A rod that is longer than any scan, with flat and tall inclusions.
const Phantom rod{{{1, -1, 0}, {14, 12, 400}, 0.05},
                  {{6, 2, 7}, {4, 4, 2.5}, 0.04},
                  {{-5, -4, -6}, {3, 5, 6}, -0.03},
                  {{-2, 6, 0}, {3, 2, 3}, 0.05}};
const Grid grid = Grid::centred({32, 32, 28}, {1, 1, 1});

/// `pitch` is in heights of the detector.
Geometry helix(Beam beam, double pitch, const std::function<void(CircularScan&)>& change = {}) {
    const auto views = static_cast<Index>(viewsEachTurn * (grid.size.planes + rows) / (std::abs(pitch) * rows));
    return scanOf(beam, {columns, rows, views}, [&](CircularScan& scan) {
        scan.angles = evenAngles(views, 360.0 * views / viewsEachTurn, 20);
        scan.helicalPitch = pitch * rows;
        if (change) change(scan);
    });
}

Geometry circles(Beam beam) {
    const auto at = [&](double height, double center) {
        return scanOf(beam, {columns, rows, viewsEachTurn}, [&](CircularScan& scan) { scan.center = center; })
            .moved({0, 0, height});
    };
    return at(0.3, 19.5).joined(at(12.6, 20.7)).joined(at(-11.2, 18.9));
}

/// Notes the views that are read.
class WatchedViews final : public ReadOnlyStorage {
public:
    explicit WatchedViews(Array values) : read(values.shape().planes), values_(std::move(values)) {}

    void readRows(Index plane, Range some, float* to) const override {
        read[plane] = true;
        tomodesk::readRows(values_, plane, some, to);
    }

    mutable std::vector<std::atomic<bool>> read;

private:
    Array values_;
};

class InTiers : public DeviceTest {
protected:
    Beam beam() const { return variant() == "cone" ? Beam::cone : variant() == "fan" ? Beam::fan : Beam::parallel; }
    static Array dataOf(const Geometry& geometry, const Phantom& phantom = rod) {
        return arrayOf(lineIntegrals(phantom, geometry), geometry.stackShape());
    }
    Values fbp(const Workspace& workspace, const Geometry& geometry, const Array& data, const Grid& place = grid) {
        const Array volume = withoutAddress(Array::zeros(place.size));
        Index reported = 0;
        filteredBackprojection(workspace, planFbp(geometry, {}, progress), data, place, volume, progress,
                               [&](Range planes) { EXPECT_EQ(std::exchange(reported, planes.end), planes.begin); });
        EXPECT_EQ(reported, place.size.planes);
        return valuesOf(volume);
    }
    Values fbp(const Geometry& geometry, const Array& data, const Grid& place = grid) {
        return fbp(Workspace(backend, Precision::exact), geometry, data, place);
    }
    /// Within the field of view.
    double errorOf(const Geometry& geometry) {
        const Grid inner = Grid::centred({26, 26, grid.size.planes}, {1, 1, 1});
        return relativeError(fbp(geometry, dataOf(geometry), inner), voxelised(rod, inner));
    }
};

TEST_P(InTiers, ShowThePhantomAtAnyUsualPitch) {
    for (const double pitch : {0.3, -0.7, 1.0, 1.4}) EXPECT_LT(errorOf(helix(beam(), pitch)), 0.06) << pitch;
    EXPECT_LT(errorOf(circles(beam())), 0.065);
    EXPECT_THAT(progress.warnings(), testing::IsEmpty());
    planFbp(helix(beam(), 2.2), {}, progress);
    EXPECT_THAT(progress.warnings(), testing::ElementsAre(testing::HasSubstr("coverage")));
}

TEST_P(InTiers, TakeAnyDetectorAndOrderOfViews) {
    const std::vector<std::function<void(CircularScan&)>> changes{
        [](CircularScan& scan) { scan.center = 8; },
        [](CircularScan& scan) { scan.centerRow = 6, scan.tilt = scan.beam == Beam::fan ? 0 : 2; },
        [](CircularScan& scan) {
            if (scan.beam != Beam::parallel) scan.detector = DetectorShape::cylindrical;
        },
        [](CircularScan& scan) { std::ranges::reverse(scan.angles); },
        [](CircularScan& scan) { std::ranges::shuffle(scan.angles, std::mt19937(1)); }};
    for (const auto& change : changes) {
        const Geometry tallCircle = scanOf(beam(), {columns, 2 * rows + 1, viewsEachTurn}, [&](CircularScan& scan) {
            scan.angles = evenAngles(viewsEachTurn, 360);
            change(scan);
            scan.centerRow.reset();
        });
        EXPECT_LT(errorOf(helix(beam(), 0.6, change)), 1.15 * errorOf(tallCircle)) << &change - changes.data();
    }
}

TEST_P(InTiers, LeaveNoSeamInAnEvenRod) {
    const Grid inside = Grid::centred({14, 12, grid.size.planes}, {1, 1, 1}, {1, -1, 0});
    for (const Geometry& geometry : {helix(beam(), 0.45), helix(beam(), 1.3), circles(beam())})
        EXPECT_THAT(fbp(geometry, dataOf(geometry, {rod[0]}), inside), testing::Each(testing::DoubleNear(0.05, 0.001)));
}

TEST_P(InTiers, GainFromAllTheTurnsThatSeeASlice) {
    const auto noiseAt = [&](double pitch) {
        const Geometry geometry = helix(beam(), pitch);
        return norm(fbp(geometry, arrayOf(noise(geometry.stackShape(), 1), geometry.stackShape())));
    };
    EXPECT_NEAR(noiseAt(0.4) / noiseAt(0.1), 2, 0.15);
}

TEST_P(InTiers, AreTheSameHoweverTheWorkIsCut) {
    for (const Geometry& geometry : {helix(beam(), 0.8), circles(beam())}) {
        const Array data = dataOf(geometry);
        const Values whole = fbp(geometry, data);
        const auto expectSame = [&](const Workspace& workspace, double limit) {
            EXPECT_LT(relativeError(fbp(workspace, geometry, withoutAddress(data)), whole), limit) << workspace.name();
        };
        expectSame(Workspace(backend, Precision::exact, 20'000), 1e-4);
        expectSame(Workspace(makeSimulatedCard(300'000), Precision::exact), 1e-4);
        const Budget plenty{.hostBytes = 1 << 28, .cardBytes = 1 << 28};
        expectSame(Workspace({makeSimulatedCard(1 << 28), makeSimulatedCard(1 << 28)}, Precision::exact, plenty), 1e-4);
        if (beam() == Beam::cone) expectSame(Workspace(backend).withProjector(ProjectorKind::Layered), 0.03);

        const Array held = unwritten(grid.size);
        filteredBackprojection(Workspace(backend, Precision::exact), planFbp(geometry, {}, progress),
                               onDevice(valuesOf(data), data.shape()), grid, held, progress);
        EXPECT_LT(relativeError(fetched(held), whole), 1e-4);
    }
}

TEST_P(InTiers, GiveSlicesOfAnyDirection) {
    for (const Geometry& geometry : {helix(beam(), 0.8), circles(beam())}) {
        const Array data = dataOf(geometry), whole = arrayOf(fbp(geometry, data), grid.size);
        const Values right = valuesOf(whole.rows({9, 10}));
        const Grid upright{{32, 28, 1}, {1, 1, 1}, grid.position({0, 9, 0}), {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}}};
        EXPECT_LT(relativeError(fbp(geometry, data, upright), right), 1e-4);
        const Grid downwards{{28, 1, 32}, {1, 1, 1}, grid.position({0, 9, 27}), {{{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}}};
        const Values turned = fbp(geometry, data, downwards);
        Values back(turned.size());
        for (Index k = 0; k < std::ssize(back); ++k) back[k] = turned[k % 32 * 28 + 27 - k / 32];
        EXPECT_LT(relativeError(back, right), 1e-4);
    }
}

TEST_P(InTiers, ReadOnlyTheViewsThatSeeASlab) {
    const Geometry geometry = helix(beam(), 0.5);
    const auto views = std::make_shared<WatchedViews>(dataOf(geometry));
    const Grid slab = grid.slab({20, 22});
    fbp(geometry, {views, geometry.stackShape()}, slab);
    Index count = 0;
    for (Index view = 0; view < geometry.viewCount(); ++view) {
        if (!views->read[view]) continue;
        EXPECT_LT(std::abs(geometry.views[view].middle.z - slab.middle().z), rows / 2 + 2);
        ++count;
    }
    EXPECT_GT(count, viewsEachTurn);
}

const std::vector<std::string> beams{"parallel", "fan", "cone"};
TOMODESK_ON_EACH_DEVICE(InTiers, beams);

}  // namespace
}  // namespace tomodesk::reference
