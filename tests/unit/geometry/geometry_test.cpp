#include <gtest/gtest.h>

#include "engine/geometry/voxel_space.hpp"
#include "kernels/base/errors.hpp"
#include "tests/reference/lines.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

void expectNear(Vec3 ours, Vec3 right) {
    EXPECT_LT(length(ours - right), 1e-9) << ours.x << ", " << ours.y << ", " << ours.z;
}

/// Every beam and detector shape, off center and tilted; leaning and rising where that is possible.
std::vector<Geometry> awkwardScans() {
    std::vector<Geometry> scans;
    for (const Beam beam : {Beam::parallel, Beam::fan, Beam::cone})
        for (const DetectorShape shape : {DetectorShape::flat, DetectorShape::cylindrical})
            for (const double tilt : {0.0, 7.0}) {
                if (shape == DetectorShape::cylindrical && (beam == Beam::parallel || (beam == Beam::fan && tilt != 0)))
                    continue;
                scans.push_back(scanOf(beam, {41, 61, 7}, [&](CircularScan& s) {
                    s.detector = shape;
                    s.center = 17.3;
                    s.centerRow = 33.6;
                    s.tilt = tilt;
                    s.axisTilt = beam == Beam::fan ? 0 : 2 * tilt;
                }));
            }
    return scans;
}

Grid obliqueGrid() {
    Grid grid = Grid::centred({9, 7, 5}, {0.5, 1, 2}, {1, -2, 3});
    for (Vec3& axis : grid.axes) axis = rotated(axis, {1, 2, 3}, 40);
    return grid;
}

TEST(CircularScan, FollowsTheConventionsAtAQuarterTurn) {
    CircularScan scan{.beam = Beam::cone,
                      .columns = 11,
                      .rows = 5,
                      .angles = {90},
                      .pixelWidth = 2,
                      .pixelHeight = 3,
                      .sourceAxis = 100,
                      .sourceDetector = 250,
                      .center = 4};
    const View view = scan.geometry().views[0];
    expectNear(view.source, {100, 0, 0});
    expectNear(view.middle, {-150, 2, 0});
    expectNear(view.u, {0, 2, 0});
    expectNear(view.v, {0, 0, -3});
    scan.tilt = 30;
    expectNear(scan.geometry().views[0].u, {0, std::sqrt(3), 1});
    scan.tilt = 0;
    scan.beam = Beam::fan;
    expectNear(scan.geometry().views[0].v, {0, 0, -1.2});
}

TEST(CircularScan, PutsTheOriginAtTheCentre) {
    for (const Geometry& geometry : awkwardScans())
        for (const View& view : geometry.views) {
            const auto [column, row] = shadowOf(geometry, view, {});
            expectNear({column, row, 0}, {17.3, 33.6, 0});
        }
}

TEST(CircularScan, CentresAHelixOnTheOrigin) {
    const Geometry helix = scanOf(Beam::cone, {9, 3, 3}, [](CircularScan& s) {
        s.angles = {100, 460, 820};
        s.helicalPitch = 4;
    });
    for (int k = 0; k < 3; ++k)
        expectNear({helix.views[k].source.z, helix.views[k].middle.z, 0}, Vec3{4, 4, 0} * (k - 1));
}

TEST(Geometry, KeepsItsPixelsWhenCut) {
    for (const Geometry& whole : awkwardScans()) {
        const Geometry part = whole.withViews({1, 7}).everyNthView(1, 2).withRows({5, 9});
        ASSERT_EQ(part.stackShape(), (Shape{41, 4, 3}));
        const Vec3 pixel = part.pixelPosition(part.views[1], 3, 2);
        expectNear(pixel, whole.pixelPosition(whole.views[4], 3, 7));
        const auto [column, row] = shadowOf(whole, whole.views[4], pixel);
        expectNear({column, row, 0}, {3, 7, 0});
    }
}

TEST(Grid, ConvertsBetweenIndicesAndPositions) {
    const Grid level = Grid::centred({9, 7, 5}, {0.5, 1, 2}, {1, -2, 3}), oblique = obliqueGrid();
    expectNear(level.origin, {-1, -5, -1});
    expectNear(level.middle(), {1, -2, 3});
    expectNear(level.corners(1)[7], {3.5, 2, 9});
    expectNear(oblique.indexAt(oblique.position({1.5, 2, -3})), {1.5, 2, -3});
    expectNear(oblique.slab({2, 4}).position({1, 2, 1}), oblique.position({1, 2, 3}));
}

TEST(VoxelSpace, MapsVoxelsToTheirShadows) {
    const Grid grid = obliqueGrid();
    for (const Geometry& geometry : awkwardScans()) {
        if (geometry.detector != DetectorShape::flat) continue;
        if (geometry.beam == Beam::fan && geometry.views[0].u.z != 0) {
            EXPECT_THROW(viewMaps(geometry, grid), std::logic_error);
            continue;
        }
        const auto maps = viewMaps(geometry, grid);
        for (std::size_t view = 0; view < maps.size(); ++view) {
            const Footprint ours = footprint(maps[view], {7, 1, 4});
            const DetectorPosition right = shadowOf(geometry, geometry.views[view], grid.position({7, 1, 4}));
            EXPECT_NEAR(ours.column, right.column, 1e-4);
            EXPECT_NEAR(ours.row, right.row, 1e-4);
        }
    }
}

TEST(VoxelSpace, FindsTheRowsUnderAGrid) {
    const Grid grid = obliqueGrid();
    for (const Geometry& geometry : awkwardScans()) {
        double low = INFINITY, high = -INFINITY;
        for (const View& view : geometry.views)
            for (const Vec3 corner : grid.corners(1)) {
                const double row = shadowOf(geometry, view, corner).row;
                low = std::min(low, row);
                high = std::max(high, row);
            }
        const Range rows = rowsUnder(geometry, grid, 1);
        EXPECT_LE(rows.begin, std::floor(low));
        EXPECT_GT(rows.end, std::ceil(high));
        EXPECT_LE(rows.size(), 2 * (high - low));
        EXPECT_TRUE(rowsUnder(geometry, Grid::centred({3, 3, 3}, {1, 1, 1}, {0, 0, 90}), 1).empty());
    }
}

TEST(Geometry, MovesWithWhatItSees) {
    const Phantom ball{{{3, -2, 1}, {5, 5, 5}, 0.1}}, turnedAndShifted{{{2 + 10, 3 - 4, 1 + 7}, {5, 5, 5}, 0.1}};
    for (const Geometry& scan : awkwardScans()) {
        const Geometry moved = scan.moved({10, -4, 7}, {{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}});
        EXPECT_LT(relativeError(lineIntegrals(turnedAndShifted, moved, 1), lineIntegrals(ball, scan, 1)), 1e-6);
    }
}

TEST(Geometry, JoinsOnlyViewsOfOneKind) {
    const Geometry cone = scanOf(Beam::cone, {9, 5, 7});
    EXPECT_EQ(cone.withViews({0, 3}).joined(cone.withViews({3, 7})), cone);
    EXPECT_THROW(cone.joined(cone.withRows({0, 4})), InputError);
    EXPECT_THROW(cone.joined(scanOf(Beam::fan, {9, 5, 7})), InputError);
}

}  // namespace
}  // namespace tomodesk::reference
