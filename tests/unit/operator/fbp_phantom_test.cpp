// Filtered back-projection against objects whose line integrals are known exactly, which tests the plan's weights.
#include <gmock/gmock.h>

#include <random>

#include "engine/backend/devices.hpp"
#include "engine/operator/fbp/fbp.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

using enum Beam;

constexpr Shape stack{64, 9, 180};

/// Far longer than the detector is high, so that FDK is exact. `size` scales them across.
Phantom rods(double size = 1) {
    return {{Vec3{1, -2, 0} * size, {21 * size, 18 * size, 1e4}, 0.05},
            {Vec3{9, 4, 0} * size, {4 * size, 3 * size, 1e4}, 0.1}};
}

struct Outcome {
    /// Relative, away from edges, and everywhere.
    double flatError, error;
    std::vector<std::string> warnings;
};

Outcome reconstructed(const Geometry& geometry, const Phantom& phantom, const Grid& grid, double edgePadding = 0) {
    Progress progress;
    const Array volume = Array::allocate(grid.size),
                data = arrayOf(lineIntegrals(phantom, geometry), geometry.stackShape());
    const auto through = [&](const char* window) {
        const FbpPlan plan = planFbp(geometry, {.window = window, .edgePadding = edgePadding}, progress);
        filteredBackprojection(Workspace(openBackend("cpu"), Precision::exact), plan, data, grid, volume, progress);
        return valuesOf(volume);
    };
    // The window takes away the ripples that aliased edges leave, which would hide a wrong weight.
    const Values ours = through("ram-lak"), smooth = through("blackman"), truth = voxelised(phantom, grid);
    Values flatOurs, flatTruth;
    for (Index k = 0; k < std::ssize(ours); ++k) {
        const Vec3 at = grid.position(Vector3<Index>{k % grid.size.columns, k / grid.size.columns, 0}.as<double>());
        const auto depthIn = [&](const Ellipsoid& e) {
            return (1 - std::hypot((at.x - e.centre.x) / e.radii.x, (at.y - e.centre.y) / e.radii.y)) * e.radii.y;
        };
        if (depthIn(phantom[0]) > 4 && depthIn(phantom[1]) < -4) {
            flatOurs.push_back(smooth[k]);
            flatTruth.push_back(truth[k]);
        }
    }
    return {relativeError(flatOurs, flatTruth), relativeError(ours, truth), progress.warnings()};
}

Grid slice(Index side = 44) {
    return Grid::centred({side, side, 1}, {1, 1, 1});
}

void expectTrue(const char* name, const Geometry& geometry, double size = 1) {
    const Outcome outcome = reconstructed(geometry, rods(size), slice(std::lround(44 * size)));
    EXPECT_LE(outcome.flatError, 0.004) << name;
    EXPECT_LE(outcome.error, 0.075) << name;
    EXPECT_THAT(outcome.warnings, testing::IsEmpty()) << name;
}

class FbpOfRods : public testing::TestWithParam<Beam> {
protected:
    static Geometry with(const std::function<void(CircularScan&)>& change, Shape shape = stack) {
        return scanOf(GetParam(), shape, change);
    }
    static Geometry at(const std::vector<double>& angles, std::optional<double> center = {}) {
        return with([&](CircularScan& s) { s.angles = angles, s.center = center; });
    }
};

TEST_P(FbpOfRods, IsTrueForAnyDetector) {
    expectTrue("plain", with({}));
    expectTrue("off centre", with([](CircularScan& s) { s.center = 34.3, s.centerRow = 2.6; }));
    expectTrue("tilted", with([](CircularScan& s) { s.center = 29.6, s.tilt = -5; }));
    expectTrue("oblong pixels", with([](CircularScan& s) { s.pixelWidth *= 0.8, s.pixelHeight *= 1.5; }));
    expectTrue("wide fan", with([](CircularScan& s) { s.sourceAxis *= 0.4, s.sourceDetector *= 0.4; }));
    Geometry askew = with([](CircularScan& s) { s.tilt = 3; });
    for (View& view : askew.views) {
        view.u = -rotated(view.u, {0, 0, 1}, 10);
        view.v = rotated(view.v, {0, 0, 1}, 10);
    }
    expectTrue("tilted, yawed and mirrored", askew);
    if (GetParam() == parallel) return;
    expectTrue("cylindrical", with([](CircularScan& s) {
                   s.detector = DetectorShape::cylindrical, s.center = 33.2, s.sourceAxis *= 0.5,
                   s.sourceDetector *= 0.5;
               }));
}

TEST_P(FbpOfRods, IsTrueForAnyAngles) {
    expectTrue("short", at(evenAngles(160, GetParam() == parallel ? 180 : 209, 33)));
    expectTrue("short and reversed", at(evenAngles(160, -225, 300), 33.4));
    expectTrue("most of a turn", at(evenAngles(200, 310)));
    expectTrue("first view repeated", at(evenAngles(181, 362)));
    expectTrue("several turns", at(evenAngles(500, 1000.3)));

    std::vector<double> angles = evenAngles(180, 360), dense = evenAngles(200, 50, 20.1);
    angles.insert(angles.end(), dense.begin(), dense.end());
    std::ranges::shuffle(angles, std::mt19937(1));
    expectTrue("uneven and shuffled", at(angles));

    angles = evenAngles(240, 360);
    std::erase_if(angles, [](double a) { return a == 30 || (a > 100 && a < 112) || (a > 190 && a < 225); });
    expectTrue("dropped views", at(angles));
    expectTrue("random", at(uniform({700, 1, 1}, 1, 0, 360)));
}

TEST_P(FbpOfRods, WidensTheFieldOfViewOfAnOffsetDetector) {
    for (const double center : {9.3, 52.8}) {
        const auto offset = [&](CircularScan& s) { s.angles = evenAngles(360, 360), s.center = center; };
        expectTrue("offset", with(offset, {64, 3, 1}), 1.6);
        expectTrue("offset and tilted", with([&](CircularScan& s) { offset(s), s.tilt = 2; }), 1.6);
        expectTrue("offset and shifting", wobbled(with(offset, {64, 9, 1}), 0, 1, 1), 1.6);
    }
}

TEST_P(FbpOfRods, IsTrueNearACircle) {
    if (GetParam() != fan) expectTrue("wobbled", wobbled(with({}, {64, 9, 360}), 0.3, 0.9, 1));
    Geometry moved = with({});
    for (View& view : moved.views) {
        view.middle.x += 3;
        if (GetParam() != parallel) view.source.x += 3;
    }
    expectTrue("about another axis", moved);
}

TEST_P(FbpOfRods, IsTrueForLaminography) {
    if (GetParam() == fan) return;
    for (const double lean : {8.0, 35.0})
        expectTrue("leaning",
                   with([&](CircularScan& s) { s.angles = evenAngles(180, 360), s.axisTilt = lean; }, {64, 49, 1}));
}

TEST_P(FbpOfRods, PadsTheEdgesOfASampleWiderThanTheDetector) {
    const Geometry narrow = with({}, {30, 1, 120});
    const double bare = reconstructed(narrow, rods(), slice(20)).flatError;
    const double padded = reconstructed(narrow, rods(), slice(20), 0.3).flatError;
    EXPECT_GT(bare, 0.15);
    EXPECT_LT(padded, 0.4 * bare);
    EXPECT_NEAR(reconstructed(with({}), rods(), slice(), 0.5).error, reconstructed(with({}), rods(), slice()).error,
                1e-5);
}

INSTANTIATE_TEST_SUITE_P(, FbpOfRods, testing::Values(parallel, fan, cone), [](const auto& info) {
    return std::string(info.param == parallel ? "parallel" : info.param == fan ? "fan" : "cone");
});

}  // namespace
}  // namespace tomodesk::reference
