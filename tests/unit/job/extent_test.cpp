// Samples that reach past the detector or the grid, and voxels of another size than the pixels.
#include <random>

#include "engine/operator/regridding.hpp"
#include "engine/run/drivers/problem.hpp"
#include "pipelines.hpp"
#include "tests/reference/scans.hpp"
#include "tests/reference/solver_options.hpp"

namespace tomodesk {
namespace {

using namespace reference;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double material = 0.02;
const Phantom ball{{{1, 0, 0}, {13, 12, 6}, material}, {{4, 2, 1}, {3, 3, 3}, 0.05}};
const Phantom rod{{{1, 0, 0}, {17, 16, 1e4}, material}, {{4, 2, 0}, {3, 3, 1e4}, 0.05}};
const Typed parallel{{"angles", "0:2.5"}};
const Typed cone{{"source-axis", "80"}, {"source-detector", "160"}, {"pixel-size", "2"}, {"angles", "0:5"}};

/// Line integrals in memory, with a pixel of 1 mm at the axis.
class Extents : public InScratchFolder {
protected:
    void scan(const Phantom& sample, const Typed& geometry, Shape shape = {48, 20, 72}, double deviation = 0,
              double air = 0) {
        job = with({}, {{"values", "attenuation"}, {"device", "cpu"}, {"pixel-size", "1"}, {"tilt", "0"}});
        job = with(job.set(keys::center, 0.5 * (shape.columns - 1)), geometry);
        const Values integrals = lineIntegrals(sample, resolveJob(job, Command::reconstruct, shape, {}).geometry);
        values = combined(1, integrals, deviation, noise(shape, ++seed));
        for (double& value : values) value += air;
        job.setFrames(arrayOf(values, shape));
    }
    Reconstruction made(const Typed& options) { return runner.reconstruct(with(job, options), progress); }
    ResolvedJob settled(const Typed& options = {}) {
        return runner.opener.searched(with(job, options), progress).resolved;
    }
    Job placedAs(const Geometry& geometry) {
        std::string text;
        for (const View& view : geometry.views)
            for (const Vec3 a : {view.source, view.middle, view.u, view.v})
                text += fmt::format("{} {} {}{}", a.x, a.y, a.z, a == view.v ? "\n" : " ");
        writeText("vectors.txt", text);
        return with({}, {{"values", "attenuation"}, {"device", "cpu"}, {"beam", "cone"}, {"vectors", "vectors.txt"}});
    }
    void save(const char* file, const Values& data, Shape shape) {
        writeVolume(file, arrayOf(data, shape), Grid::centred(shape, {1, 1, 1}), true, progress);
    }

    /// The worst slice's mean error within `radius` of the axis, as a share of the material's attenuation.
    static double bias(const Reconstruction& result, const Phantom& sample, double radius) {
        const Values errors = combined(1, valuesOf(result.volume), -1, voxelised(sample, result.grid));
        const Shape size = result.grid.size;
        double worst = 0;
        for (Index z = 0; z < size.planes; ++z) {
            double sum = 0, count = 0;
            for (Index k = 0; k < size.planeSize(); ++k) {
                const Vec3 at =
                    result.grid.position(Vector3<Index>{k % size.columns, k / size.columns, z}.as<double>());
                if (std::hypot(at.x, at.y) > radius) continue;
                sum += errors[z * size.planeSize() + k];
                count += 1;
            }
            worst = std::max(worst, std::abs(sum) / count / material);
        }
        return worst;
    }

    Job job;
    Values values;
    unsigned seed = 0;
    Runner runner;
    Previewer previewer;
    Progress progress;
};

TEST_F(Extents, ASampleThatFitsIsLeftAsItIs) {
    std::mt19937 random(1);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    for (int trial = 0; trial < 12; ++trial) {
        const Phantom sample{
            {{between(-2, 2), between(-2, 2), 0}, {between(4, 17), between(4, 17), between(3, 6)}, material}};
        scan(sample, trial % 2 == 0 ? parallel : cone, {48, 20, 72}, between(0, 0.02), between(-0.02, 0.02));
        for (const Typed& how : {Typed{}, Typed{{"algorithm", "cgls"}, {"iterations", "2"}},
                                 Typed{{"algorithm", "sirt"}, {"iterations", "1"}, {"size", "42x42x18"}}}) {
            Typed literal = how;
            literal.emplace_back("estimate", "off");
            EXPECT_EQ(made(how).volume.values(), made(literal).volume.values()) << trial << ", " << how.size();
        }
    }
}

TEST_F(Extents, BlankAirIsNoSample) {
    for (const double air : {-0.03, 0.0, 0.03}) {
        scan({}, cone, {48, 20, 72}, 0.002, air);
        EXPECT_FALSE(settled().find(keys::sampleWidth) || settled().find(keys::sampleOverhang)) << air;
    }
}

TEST_F(Extents, ACollimatorIsNoSample) {
    scan(ball, parallel);
    for (Index k = 0; k < std::ssize(values); ++k)
        if (k % 48 < 4 || k % 48 > 44) values[k] = 1.5;
    job.setFrames(arrayOf(values, {48, 20, 72}));
    EXPECT_FALSE(settled().find(keys::sampleWidth));
}

TEST_F(Extents, AWideSampleIsContinuedAsFarAsItsRowsImply) {
    for (const Typed& geometry : {parallel, cone})
        for (const double radius : {26.0, 34.0, 55.0}) {
            const Phantom wide{{{1, -1, 0}, {radius, radius, 1e4}, material}, rod[1]};
            scan(wide, geometry, {48, 6, 72}, 0.002);
            EXPECT_NEAR(settled().number(keys::sampleWidth), 2.15 * radius, 0.3 * radius);
            EXPECT_LT(bias(made({}), wide, 22), 0.1) << radius;
            EXPECT_LT(bias(made({{"algorithm", "cgls"}}), wide, 22), 0.1) << radius;
            EXPECT_GT(bias(made({{"estimate", "off"}}), wide, 22), radius > 30 ? 0.3 : 0.03);
        }
    EXPECT_FALSE(settled({{"edge-padding", "0"}}).find(keys::sampleWidth));
    EXPECT_EQ(settled({{"sample-width", "70"}}).number(keys::sampleWidth), 70);
}

TEST_F(Extents, PoresAndMetalDoNotMisleadTheExtrapolation) {
    std::mt19937 random(2);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    for (const Typed& geometry : {parallel, cone})
        for (const double radius : {28.0, 45.0}) {
            Phantom porous{{{1, -1, 0}, {radius, radius, 1e4}, material}}, metal = porous;
            for (int x = -45; x < 45; x += 9)
                for (int y = -45; y < 45; y += 9)
                    if (const double size = between(1, 3); std::hypot(x, y) < radius - 6)
                        porous.push_back({{x + between(-1, 1), y + between(-1, 1), 0}, {size, size, 1e4}, -material});
            for (const Vec3 at : {Vec3{19, 3, 0}, Vec3{-8, 18, 0}, Vec3{2, -20, 0}})
                metal.push_back({at, {2.5, 2.5, 1e4}, 8 * material});
            for (const Phantom& sample : {porous, metal}) {
                scan(sample, geometry, {48, 2, 72}, 0.002);
                EXPECT_LT(bias(made({}), sample, 15), 0.08) << radius << ", " << sample.size();
            }
        }
}

TEST_F(Extents, ACropIsContinuedInVolumesAndLiveSlices) {
    const Phantom round{{{}, {20, 20, 1e4}, material}};
    scan(round, cone);
    const Typed crop{{"crop-columns", "10:37"}};
    const Reconstruction result = made(crop);
    EXPECT_LT(bias(result, round, 12), 0.05);
    const auto slices =
        previewer.preview(with(job, crop), std::vector{result.grid.slab({0, 1})}, Detail::full, progress);
    EXPECT_LT(difference(slices[0], result.volume.planes({0, 1})), 1e-4);
}

TEST_F(Extents, AnOffsetDetectorGetsItsWholeFieldOrAWarning) {
    const Phantom wide{{{}, {44, 44, 1e4}, material}};
    scan(wide, {{"angles", "0:3"}, {"center", "9.5"}}, {48, 2, 120});
    const Reconstruction result = made({});
    EXPECT_EQ(result.grid.size, (Shape{76, 76, 2}));
    EXPECT_LT(bias(result, wide, 35), 0.05);
    EXPECT_LT(bias(made({{"algorithm", "sart"}}), wide, 35), 0.05);
    EXPECT_THAT(settled().warnings, IsEmpty());
    EXPECT_EQ(settled({{"estimate", "off"}}).grid.size, (Shape{48, 48, 2}));

    const Typed halfTurn{{"angles", "0:2.5"}, {"center", "15.5"}};
    scan({{{}, {25, 25, 1e4}, material}}, halfTurn);
    EXPECT_THAT(settled().warnings, ElementsAre(HasSubstr("coverage")));
    scan(ball, halfTurn);
    EXPECT_THAT(settled().warnings, IsEmpty());
}

TEST_F(Extents, TheEndSlicesOfATallSampleAreTrue) {
    scan(rod, cone);
    EXPECT_EQ(settled().choice(keys::sampleOverhang), "both");
    EXPECT_GT(bias(made({{"estimate", "off"}}), rod, 14), 0.2);
    for (const char* algorithm : {"fbp", "sirt", "cgls"})
        for (const Typed& grid : {Typed{}, Typed{{"voxel-size", "2"}}, Typed{{"size", "48x48x5"}}}) {
            Typed options = grid;
            options.emplace_back("algorithm", algorithm);
            if (algorithm == std::string("sirt")) options.emplace_back("iterations", "20");
            EXPECT_LT(bias(made(options), rod, 14), 0.025) << algorithm << ", " << grid.size();
        }
    scan({{{0, 0, -20}, {10, 10, 22}, material}}, parallel);
    EXPECT_EQ(settled().choice(keys::sampleOverhang), "bottom");
}

TEST_F(Extents, EverySolverTakesARegion) {
    scan(rod, cone);
    job = with(job, {{"size", "12x10x6"}, {"volume-center", "4,1,3"}});
    for (const std::string& name : iterativeNames()) {
        const Reconstruction result = made({{"algorithm", name}});
        EXPECT_LT(bias(result, rod, 99), 0.04) << name;
        EXPECT_LT(relativeError(valuesOf(result.volume), voxelised(rod, result.grid)), 0.1) << name;
    }
    EXPECT_THAT(progress.warnings(), IsEmpty());
}

TEST_F(Extents, RegionsTakeAnyTrajectory) {
    const Phantom sample{{{1, 0, 0}, {13, 12, 11}, material}};
    const auto scanWith = [&](const Geometry& geometry) {
        job = with(placedAs(geometry), {{"algorithm", "cgls"}});
        job.setFrames(arrayOf(lineIntegrals(sample, geometry), geometry.stackShape()));
    };
    const Typed region{{"size", "8x8x6"}, {"volume-center", "3,1,2"}};

    Geometry aboutX = scanOf(Beam::cone, {32, 32, 48});
    for (View& view : aboutX.views)
        for (Vec3* a : {&view.source, &view.middle, &view.u, &view.v}) *a = {a->z, a->x, a->y};
    scanWith(aboutX);
    EXPECT_LT(bias(made(region), sample, 99), 0.04);

    scanWith(scanOf(Beam::cone, {32, 8, 150}, [](CircularScan& helix) {
        helix.angles = evenAngles(150, 1800);
        helix.helicalPitch = 5;
    }));
    EXPECT_LT(bias(made(region), sample, 99), 0.04);
    EXPECT_EQ(settled().grid.size, (Shape{32, 32, 33}));
}

/// Laminography can't measure the mean of a flat sample, so the truth is missed on any grid, and by little more in a
/// region.
TEST_F(Extents, ARegionOfLaminographyIsNearlyAsTrueAsTheWholeField) {
    const Phantom plate{{{}, {13, 13, 4}, material}, {{4, 1, 0}, {2.5, 2.5, 2.5}, 0.05}};
    scan(plate, {{"angles", "0:6"}, {"axis-tilt", "30"}, {"algorithm", "cgls"}}, {32, 32, 60});
    const Reconstruction region = made({{"size", "10x10x6"}, {"volume-center", "4,1,0"}}), whole = made({});
    const Values truth = voxelised(plate, region.grid);
    const double error = relativeError(valuesOf(region.volume), truth);
    EXPECT_LT(error, 1.6 * relativeError(valuesOf(regridded(whole.volume, whole.grid, region.grid)), truth));
    EXPECT_LT(error, 0.4);
}

TEST_F(Extents, ARegionCostsTheSameInAnyField) {
    const auto regionIn = [](Index side) {
        const Job small = with({}, {{"algorithm", "sirt"}, {"size", "200x200x200"}, {"volume-center", "90,0,50"}});
        return expectedRegion(resolveJob(small, Command::reconstruct, {side, side, 1000}, {}));
    };
    for (const Index side : {1000, 4000}) {
        const Region region = regionIn(side);
        EXPECT_LT(region.solved.size.count(), 3 * region.wanted.size.count()) << side;
        EXPECT_LT(region.geometry.stackShape().planeSize(), 3 * 200 * 200) << side;
        EXPECT_LT(region.surroundings.value().grid.size.count(), region.wanted.size.count() / 3) << side;
    }
}

TEST_F(Extents, ARegionHonoursMasksAndStarts) {
    scan(rod, cone);
    job = with(job, {{"algorithm", "sirt"}, {"iterations", "40"}, {"size", "10x10x4"}, {"volume-center", "-6,0,2"}});
    EXPECT_LT(bias(made({{"start", "fbp"}}), rod, 99), 0.03);

    const Shape size{10, 10, 4}, stack{48, 20, 72};
    Values free(size.count(), 1), counted(stack.count(), 1);
    free[123] = 0;
    for (Index k = 5; k < stack.count(); k += 37) {
        counted[k] = 0;
        values[k] = 0;
    }
    save("free.mha", free, size);
    save("start.mha", Values(size.count(), 0.015), size);
    save("counted.mha", counted, stack);
    job.setFrames(arrayOf(values, stack));
    const Reconstruction result =
        made({{"start", "start.mha"}, {"volume-mask", "free.mha"}, {"projection-mask", "counted.mha"}});
    EXPECT_EQ(result.volume.values()[123], 0.015f);
    EXPECT_LT(bias(result, rod, 99), 0.03);
}

TEST_F(Extents, ARegionGoesOnWhereItStoppedUnderAnyLimit) {
    scan(rod, cone);
    job = with(job, {{"algorithm", "cgls"}, {"iterations", "5"}, {"size", "10x10x4"}, {"volume-center", "4,0,2"}});
    const Reconstruction right = made({});
    int seen = 0;
    Progress stopping({.iterated = [&](double) {
        if (++seen == 3) stopping.requestStop();
    }});
    job.outputs[keys::output] = "out.mha";
    EXPECT_THROW(runner.reconstruct(job, {.checkpointSeconds = 0}, stopping), Stopped);
    job = with(job, {{"memory-limit", "200K"}});
    EXPECT_EQ(runner.reconstruct(job, {.resume = true}, progress).resumed, 2);
    EXPECT_LT(difference(openVolume("out.mha", progress).values, right.volume), 1e-4);
}

TEST_F(Extents, LargeVoxelsAreMeansOfSmallOnes) {
    for (const Typed& geometry : {parallel, cone}) {
        scan({}, geometry, {48, 24, 72}, 1);
        const double fine = norm(valuesOf(made({{"size", "32x32x16"}}).volume)) / std::sqrt(32 * 32 * 16);
        const double coarse =
            norm(valuesOf(made({{"size", "8x8x4"}, {"voxel-size", "4"}}).volume)) / std::sqrt(8 * 8 * 4);
        EXPECT_LT(coarse, fine / 6);
        scan(ball, geometry, {48, 24, 72});
        for (const char* voxel : {"1.5", "2", "3.3", "4"}) {
            const Reconstruction result = made({{"voxel-size", voxel}, {"outside", "skip"}});
            EXPECT_LT(relativeError(valuesOf(result.volume), voxelised(ball, result.grid)), 0.14) << voxel;
        }
    }
}

TEST_F(Extents, LargeVoxelsAreMeansWhereTheRowsRunAlongTheAxis) {
    const Geometry upright = scanOf(Beam::cone, {32, 32, 48});
    Geometry turned = upright;
    for (View& view : turned.views) std::swap(view.u, view.v);
    std::vector<double> noises;
    for (const Geometry& geometry : {upright, turned}) {
        job = with(placedAs(geometry), {{"size", "6x6x6"}, {"voxel-size", "4"}});
        job.setFrames(arrayOf(noise(geometry.stackShape(), 1), geometry.stackShape()));
        noises.push_back(norm(valuesOf(made({}).volume)));
        job.setFrames(arrayOf(lineIntegrals(ball, geometry), geometry.stackShape()));
        const Reconstruction result = made({});
        EXPECT_LT(relativeError(valuesOf(result.volume), voxelised(ball, result.grid)), 0.14);
    }
    EXPECT_LT(noises[1], 1.3 * noises[0]);
}

TEST_F(Extents, SmallVoxelsGetEnoughRays) {
    const Phantom round{{{}, {7, 7, 1e4}, material}};
    for (const Index rows : {1, 3})
        for (const char* voxel : {"0.7", "0.4", "0.3"}) {
            scan(round, {{"angles", "0:6"}}, {18, rows, 30});
            const Reconstruction result = made({{"algorithm", "sirt"}, {"iterations", "15"}, {"voxel-size", voxel}});
            EXPECT_LT(bias(result, round, 4), 0.05) << rows << " rows, " << voxel;
        }
    EXPECT_EQ(settled({{"algorithm", "sirt"}, {"voxel-size", "0.3"}}).number(keys::detectorSupersampling), 3);
    EXPECT_EQ(settled({{"algorithm", "sirt"}, {"voxel-size", "0.3"}, {"estimate", "off"}})
                  .number(keys::detectorSupersampling),
              1);
}

}  // namespace
}  // namespace tomodesk
