// Cone beam in layers: the kernels against the formula in float64, and the formula against phantoms.
#include <gmock/gmock.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <map>
#include <random>

#include "engine/operator/fbp/fbp.hpp"
#include "kernels/base/errors.hpp"
#include "tests/equivalence/device_test.hpp"
#include "tests/equivalence/stand_ins.hpp"
#include "tests/reference/fbp.hpp"
#include "tests/reference/layers.hpp"
#include "tests/reference/phantom.hpp"
#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

struct Scene {
    Geometry geometry;
    Grid grid;
};

using Change = std::function<void(CircularScan&)>;

/// A pixel is 1 mm at the axis.
Scene cone(Shape stack, double sourceAxis, const Grid& grid, const Change& change = {}) {
    return {scanOf(Beam::cone, stack,
                   [&](CircularScan& scan) {
                       scan.sourceAxis = sourceAxis;
                       scan.sourceDetector = 2.5 * sourceAxis;
                       if (change) change(scan);
                   }),
            grid};
}

Grid box(Shape size, Vec3 voxel = {1, 1, 1}, Vec3 middle = {}) {
    return Grid::centred(size, voxel, middle);
}

Scene randomScene(unsigned seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    const auto count = [&](int low, int high) -> Index { return std::uniform_int_distribution(low, high)(random); };
    const Shape stack{count(9, 44), count(3, 30), count(3, 24)};
    const Grid grid =
        box({count(5, 50), count(5, 50), count(1, 24)}, {between(0.6, 1.5), between(0.6, 1.5), between(0.6, 2)},
            {between(-3, 3), between(-3, 3), between(-1, 1)});
    return cone(stack, between(130, 400), grid, [&](CircularScan& scan) {
        scan.angles = evenAngles(stack.planes, 360, between(0, 90));
        scan.center = 0.5 * stack.columns + between(-1, 0);
        if (seed % 3 == 0) scan.tilt = between(-3, 3);
    });
}

const std::map<std::string, std::function<Scene()>> circles{
    {"plain", [] { return cone({40, 18, 26}, 90, box({37, 42, 15})); }},
    {"tilted",
     [] { return cone({30, 14, 9}, 90, box({26, 20, 13}), [](CircularScan& s) { s.tilt = 4, s.center = 16.3; }); }},
    {"offset",
     [] {
         return cone({28, 12, 30}, 120, box({44, 44, 10}), [](CircularScan& s) { s.center = 5.4, s.centerRow = -2; });
     }},
    {"shortScan",
     [] {
         return cone({34, 12, 31}, 80, box({33, 33, 12}), [](CircularScan& s) { s.angles = evenAngles(31, -225, 37); });
     }},
    {"nearSource", [] { return cone({70, 18, 16}, 62, box({48, 48, 13})); }},
    {"farSource", [] { return cone({24, 8, 20}, 5e4, box({150, 37, 3}, {0.15, 0.3, 1.3})); }},
    {"tall", [] { return cone({12, 330, 10}, 600, box({19, 10, 310})); }},
    {"largeVoxels", [] { return cone({120, 420, 3}, 1400, box({20, 18, 70}, {6, 6, 6})); }},
    {"smallVoxels", [] { return cone({14, 12, 24}, 50, box({40, 19, 20}, {0.3, 0.3, 0.25}, {1, -2, 1})); }},
    {"manyViews", [] { return cone({8, 4, 2300}, 300, box({7, 9, 3})); }},
    {"oneSlice", [] { return cone({40, 20, 20}, 90, box({36, 36, 1}, {1, 1, 1}, {0, 0, 6.2})); }},
    {"aboveTheCone", [] { return cone({20, 10, 12}, 90, box({18, 18, 40}, {1, 1, 1}, {0, 0, 20})); }},
    {"turnedGrid",
     [] {
         Scene scene = cone({36, 14, 18}, 90, box({30, 24, 12}));
         scene.grid.axes = {Vec3{0.6, 0.8, 0}, Vec3{0.8, -0.6, 0}, Vec3{0, 0, -1}};
         scene.grid.origin = scene.grid.origin - scene.grid.middle();
         return scene;
     }},
};

/// FDK can't take these.
const std::map<std::string, std::function<Scene()>> others{
    {"helix",
     [] {
         return cone({20, 12, 60}, 70, box({18, 18, 280}), [](CircularScan& scan) {
             scan.angles = evenAngles(60, 1080);
             scan.helicalPitch = 90;
         });
     }},
    {"wobbling",
     [] {
         const Scene scene = cone({24, 14, 9}, 80, box({20, 22, 12}));
         return Scene{wobbled(scene.geometry, 6, 2, 1), scene.grid};
     }},
    {"shearedAndMirrored",
     [] {
         Scene scene = cone({30, 14, 14}, 80, box({25, 25, 12}));
         for (View& view : scene.geometry.views) view = {view.source, view.middle, view.v * 0.1 - view.u, -view.v};
         return scene;
     }},
    {"oneView", [] { return cone({30, 14, 1}, 80, box({25, 25, 12})); }},
};

Scene sceneNamed(const std::string& name) {
    if (name.starts_with("random")) return randomScene(std::stoi(name.substr(6)));
    return (circles.contains(name) ? circles : others).at(name)();
}

std::vector<std::string> namesOf(bool circular) {
    constexpr int seeds = 6;
    std::vector<std::string> names;
    names.reserve(circles.size() + others.size() + seeds);
    for (const auto& [name, make] : circles) names.push_back(name);
    for (const auto& [name, make] : others)
        if (!circular) names.push_back(name);
    for (int seed = 1; seed <= seeds; ++seed) names.push_back(fmt::format("random{}", seed));
    return names;
}

class InLayers : public DeviceTest {
protected:
    Workspace whole(ProjectorKind kind = ProjectorKind::Layered) const {
        return Workspace(backend).withProjector(kind);
    }

    /// Two workers, each with room for a few planes and views, and little scratch.
    Workspace cramped() const {
        const Index bytes = std::max(scene.grid.size.bytes(), scene.geometry.stackShape().bytes());
        const std::string& device = std::get<0>(GetParam());
        return Workspace({openBackend(device), openBackend(device)}, Precision::fast,
                         {.hostBytes = 2 * bytes, .cardBytes = bytes})
            .withProjector(ProjectorKind::Layered);
    }

    /// Halves round at each of three steps.
    double limit() const { return backend->isCard() ? 1e-3 : 1e-4; }

    const Scene scene = sceneNamed(variant());
    const Shape stack = scene.geometry.stackShape(), size = scene.grid.size;
};

class LayeredFdk : public InLayers {
protected:
    Values reconstructed(const Workspace& workspace, const Array& projections, const Array& volume) {
        tomodesk::filteredBackprojection(workspace, plan, projections, scene.grid, volume, progress);
        return fetched(volume);
    }

    Values expected(const Values& values) const {
        const auto layering = chooseLayering(whole(), plan.upright, scene.grid, LayeredUse::fdk);
        return filteredBackprojection(scene.geometry, plan, values, scene.grid, layering);
    }

    const FbpPlan plan = planFbp(scene.geometry, {}, progress);
    const Values data = noise(stack, 1);
};

TEST_P(LayeredFdk, MatchesFloat64WholeAndInPieces) {
    const Values right = expected(data);
    EXPECT_LE(relativeError(reconstructed(whole(), strided(data, stack), strided(size)), right), limit());
    const Array volume = arrayOf(Values(right.size(), NAN), size);
    EXPECT_LE(
        relativeError(reconstructed(cramped(), withoutAddress(arrayOf(data, stack)), withoutAddress(volume)), right),
        limit());
}

TOMODESK_ON_EACH_DEVICE(LayeredFdk, namesOf(true));

class LayeredFdkValues : public LayeredFdk {};

TEST_P(LayeredFdkValues, TakesAnyMagnitudeAndOutliers) {
    const Values right = expected(data);
    for (const double scale : {1e7, 1e-8})
        EXPECT_LE(
            relativeError(reconstructed(whole(), onDevice(combined(scale, data, 0, data), stack), unwritten(size)),
                          combined(scale, right, 0, right)),
            limit())
            << scale;
    EXPECT_EQ(norm(reconstructed(whole(), onDevice(Values(data.size()), stack), unwritten(size))), 0);
    // The first row is the top one, and far from the lowest planes.
    Values spiked = data;
    spiked[stack.columns / 2] = 1e5;
    const auto lowest = [&](const Values& values) {
        return Values(values.begin(), values.begin() + 4 * size.planeSize());
    };
    EXPECT_LE(relativeError(lowest(reconstructed(whole(), onDevice(spiked, stack), unwritten(size))), lowest(right)),
              limit());
}

TEST_P(LayeredFdkValues, LeavesZerosOutsideTheFieldOfViewAndTheRestAsItWas) {
    const Grid grid = box({150, 130, 6}, {0.3, 0.3, 1});
    const auto volumeOf = [&](double radius) {
        FbpPlan used = plan;
        used.radius = radius;
        const Array volume = unwritten(grid.size);
        tomodesk::filteredBackprojection(whole(), used, onDevice(data, stack), grid, volume, progress);
        return fetched(volume);
    };
    constexpr double radius = 9.137;
    Values right = volumeOf(INFINITY);
    for (Index k = 0; k < grid.size.count(); ++k) {
        const Vec3 at = grid.position(
            Vector3<Index>{k % grid.size.columns, k / grid.size.columns % grid.size.rows, 0}.as<double>());
        if (std::hypot(at.x, at.y) > radius) right[k] = 0;
    }
    EXPECT_EQ(relativeError(volumeOf(radius), right), 0);
}

const std::vector<std::string> plain{"plain"};
TOMODESK_ON_EACH_DEVICE(LayeredFdkValues, plain);

class LayeredPair : public InLayers {
protected:
    /// A x and A' y
    using Products = std::pair<Values, Values>;

    Products expected() const {
        const auto layers = LayeredProjector::choose(whole(), scene.geometry, scene.grid, {});
        Products right{Values(y.size()), Values(x.size())};
        tbb::enumerable_thread_specific<Values> parts(right.second);
        tbb::parallel_for(Index{0}, stack.count(), [&](Index k) {
            Values& part = parts.local();
            const Vector3<Index> pixel{k % stack.columns, k / stack.columns % stack.rows, k / stack.planeSize()};
            forEachLayeredWeight(*layers, scene.geometry, scene.grid, pixel, {}, [&](Index voxel, double weight) {
                right.first[k] += weight * x[voxel];
                part[voxel] += weight * y[k];
            });
        });
        for (const Values& part : parts) right.second = combined(1, right.second, 1, part);
        return right;
    }

    Products productsOf(const Operator& system, double scale = 1) {
        const Shape own = system.stackShape();
        const Array projected = strided(own), backprojected = strided(size);
        system.project(strided(combined(scale, x, 0, x), size), projected, progress);
        const Values some(y.begin(), y.begin() + own.count());
        system.backproject(strided(combined(scale, some, 0, some), own), backprojected, progress);
        return {fetched(projected), fetched(backprojected)};
    }

    void expectNear(const Products& ours, const Products& right, const char* what) const {
        EXPECT_LE(relativeError(ours.first, right.first), limit()) << "projection, " << what;
        EXPECT_LE(relativeError(ours.second, right.second), limit()) << "back-projection, " << what;
    }

    const Values x = noise(size, 1), y = noise(stack, 2);
};

TEST_P(LayeredPair, MatchesFloat64WholeAndInPieces) {
    const Products right = expected();
    expectNear(productsOf(*makeProjector(whole(), scene.geometry, scene.grid)), right, "whole");
    const auto system = makeProjector(cramped(), scene.geometry, scene.grid);
    const Array projected = withoutAddress(arrayOf(y, stack)), backprojected = withoutAddress(arrayOf(x, size));
    system->project(withoutAddress(arrayOf(x, size)), projected, progress);
    system->backproject(withoutAddress(arrayOf(y, stack)), backprojected, progress);
    expectNear({valuesOf(projected), valuesOf(backprojected)}, right, "in pieces");
}

TOMODESK_ON_EACH_DEVICE(LayeredPair, namesOf(false));

class LayeredPairParts : public LayeredPair {};

TEST_P(LayeredPairParts, TakesAnyMagnitude) {
    const auto system = makeProjector(whole(), scene.geometry, scene.grid);
    const auto [stackOf, volumeOf] = productsOf(*system);
    for (const double scale : {1e9, 1e-9})
        expectNear(productsOf(*system, scale),
                   {combined(scale, stackOf, 0, stackOf), combined(scale, volumeOf, 0, volumeOf)}, "scaled");
    const Products zeros = productsOf(*system, 0);
    EXPECT_EQ(norm(zeros.first) + norm(zeros.second), 0);
}

TEST_P(LayeredPairParts, SubsetsAreRowsOfTheWhole) {
    const auto system = makeProjector(whole(), scene.geometry, scene.grid);
    const Array all = arrayOf(productsOf(*system).first, stack);
    EXPECT_LE(relativeError(productsOf(*system->everyNthView(1, 3)).first, valuesOf(all.everyNthPlane(1, 3))), limit());
}

TEST_P(LayeredPairParts, SupersampledPixelsStayMatched) {
    const auto system = makeProjector(whole(), scene.geometry, scene.grid, {.detector = 2});
    const Values projected = productsOf(*system).first;
    const Array volume = unwritten(size);
    system->backproject(onDevice(projected, stack), volume, progress);
    EXPECT_NEAR(inner(x, fetched(volume)) / inner(projected, projected), 1, limit());
}

TEST_P(LayeredPairParts, RanksChangeNothing) {
    const Array projected = Array::allocate(stack), backprojected = Array::allocate(size);
    onRanks(3, [&](const auto& ranks) {
        Progress own;
        const Workspace workspace =
            Workspace(openBackend(std::get<0>(GetParam()))).withProjector(ProjectorKind::Layered);
        const auto system = makeSharedProjector(workspace, ranks, scene.geometry, scene.grid);
        const Share share = system->share();
        system->project(arrayOf(x, size).planes(share.planes), projected.rows(share.rows), own);
        system->backproject(arrayOf(y, stack).rows(share.rows), backprojected.planes(share.planes), own);
    });
    expectNear({valuesOf(projected), valuesOf(backprojected)},
               productsOf(*makeProjector(whole(), scene.geometry, scene.grid)), "on ranks");
}

const std::vector<std::string> kinds{"plain", "tilted", "helix"};
TOMODESK_ON_EACH_DEVICE(LayeredPairParts, kinds);

class LayersAgainstTruth : public InLayers {
protected:
    const Scene balls = cone({64, 64, 90}, 128, box({64, 64, 56}));
    const Phantom phantom{
        {{1, -1, 0}, {27, 27, 24}, 0.05}, {{9, 4, 14}, {5, 4, 3}, -0.05}, {{-11, -7, -12}, {3, 3, 4}, 0.1}};
    const Values integrals = lineIntegrals(phantom, balls.geometry), truth = voxelised(phantom, balls.grid);
};

TEST_P(LayersAgainstTruth, AreAsTrueAndAsNoisyAsTheDirectMethod) {
    const FbpPlan plan = planFbp(balls.geometry, {}, progress);
    const Shape shape = balls.geometry.stackShape();
    const auto ratioOf = [&](auto measure) { return measure(whole()) / measure(whole(ProjectorKind::Direct)); };
    const auto fdk = [&](const Workspace& workspace, const Values& values) {
        const Array volume = unwritten(balls.grid.size);
        tomodesk::filteredBackprojection(workspace, plan, onDevice(values, shape), balls.grid, volume, progress);
        return fetched(volume);
    };
    EXPECT_LE(ratioOf([&](const Workspace& each) { return relativeError(fdk(each, integrals), truth); }), 1.02);
    EXPECT_NEAR(ratioOf([&](const Workspace& each) { return norm(fdk(each, noise(shape, 1))); }), 1, 0.03);
    EXPECT_LE(ratioOf([&](const Workspace& each) {
                  const Array projected = unwritten(shape);
                  makeProjector(each, balls.geometry, balls.grid)
                      ->project(onDevice(truth, balls.grid.size), projected, progress);
                  return relativeError(fetched(projected), integrals);
              }),
              1.05);
}

TOMODESK_ON_EACH_DEVICE(LayersAgainstTruth, plain);

/// The benchmark's scan at any size.
Scene cube(Index side, Index views, const Change& change = {}) {
    return cone({side, side, views}, 2.0 * side, box({side, side, side}), change);
}

Workspace onCpu(ProjectorKind kind, Precision precision = Precision::fast) {
    return Workspace(openBackend("cpu"), precision).withProjector(kind);
}

TEST(Layering, KeepsItsBoundWithFewGroups) {
    const Change helix = [](CircularScan& scan) { scan.helicalPitch = 256; };
    for (const Scene& scene : {cube(1024, 1024), cube(1024, 1024, helix), cube(300, 211)}) {
        const Geometry& scan = scene.geometry;
        const auto layers = LayeredProjector::choose(onCpu(ProjectorKind::Layered), scan, scene.grid, {});
        double most = 0;
        for (Index index = 0; index < scan.viewCount(); ++index) {
            const ViewInLayers view(layers->layering(), scan, scene.grid, index);
            for (const Index column : {Index{0}, scan.columns / 2, scan.columns - 1})
                for (const Index row : {Index{0}, scan.rows - 1}) most = std::max(most, view.misplacement(column, row));
        }
        EXPECT_LE(most, Layering::mostMisplacement);
        EXPECT_GT(most, Layering::mostMisplacement / 2);
    }
}

TEST(Layering, IsAutomaticOnlyWhereItGains) {
    const auto takesLayers = [](const Scene& scene, const Workspace& workspace = onCpu(ProjectorKind::Auto)) {
        return makeProjector(workspace, scene.geometry, scene.grid)->inLayers();
    };
    const Scene usual = cube(256, 256);
    EXPECT_TRUE(takesLayers(usual));
    EXPECT_TRUE(takesLayers(cube(512, 600, [](CircularScan& scan) { scan.tilt = 1, scan.helicalPitch = 100; })));
    EXPECT_FALSE(takesLayers(cube(255, 256)));
    EXPECT_FALSE(takesLayers(cube(256, 20)));
    EXPECT_FALSE(takesLayers({usual.geometry, usual.grid.slab({100, 104})}));
    EXPECT_FALSE(takesLayers({scanOf(Beam::parallel, {256, 256, 256}), usual.grid}));
    EXPECT_FALSE(takesLayers(usual, onCpu(ProjectorKind::Auto, Precision::exact)));
    EXPECT_FALSE(takesLayers(usual, Workspace(openBackend("cpu"))));
    EXPECT_FALSE(
        makeProjector(onCpu(ProjectorKind::Auto), usual.geometry, usual.grid)->everyNthView(0, 32)->inLayers());
}

TEST(Layering, SaysWhyItCannotTakeAScan) {
    const auto refuses = [](const Scene& scene, const char* reason, Precision precision = Precision::fast,
                            int voxelSamples = 1) {
        EXPECT_THAT(
            [&] {
                makeProjector(onCpu(ProjectorKind::Layered, precision), scene.geometry, scene.grid,
                              {.voxel = voxelSamples});
            },
            testing::ThrowsMessage<InputError>(testing::HasSubstr(reason)));
    };
    const Scene usual = cube(64, 8);
    refuses({scanOf(Beam::fan, {64, 64, 8}), usual.grid}, "not a cone");
    refuses(cube(64, 8, [](CircularScan& scan) { scan.detector = DetectorShape::cylindrical; }), "curved");
    refuses(cube(64, 8, [](CircularScan& scan) { scan.axisTilt = 30; }), "leans");
    refuses(cone({64, 64, 8}, 50, usual.grid), "too near");
    refuses({usual.geometry, box({64, 64, 64}, {1, 1, 0.1})}, "more slices");
    refuses({usual.geometry, box({64, 64, 2}, {1, 1, 40})}, "detector rows");
    refuses(usual, "exact", Precision::exact);
    refuses(usual, "supersampled", Precision::fast, 2);
}

}  // namespace
}  // namespace tomodesk::reference
