// Reconstructions: their options, stopping and going on.
#include "engine/run/batch/batch.hpp"
#include "pipelines.hpp"

namespace tomodesk {
namespace {

using namespace reference;
using testing::HasSubstr;

TEST_F(Pipelines, ArraysCanStandInForBothFiles) {
    const Array right = headless(job).volume, volume = Array::zeros(grid.size);
    job.setScan({});
    job.setFrames(integrals);
    runner.reconstruct(job.unset(keys::flat).setText(keys::values, "attenuation"), progress, {.volume = volume});
    EXPECT_LT(difference(volume, right), 1e-4);
}

TEST_F(Pipelines, ABatchGoesOnPastABadScan) {
    std::filesystem::copy("scan.mha", "other.mha");
    Batch batch{job, job, {"absent.mha", "other.mha"}};
    batch.job.outputs[keys::output] = "made/{name}.mha";
    std::vector<BatchResult> results;
    runBatch(batch,
             {{},
              [](std::size_t) {},
              [](const std::string&) {},
              [&](const BatchResult& result, const Progress&) { results.push_back(result); }},
             progress);
    ASSERT_EQ(results.size(), 2);
    EXPECT_TRUE(results[0].badInput && results[1].outcome);
    EXPECT_LT(difference(openVolume("made/other.mha", progress).values, headless(job).volume), 1e-6);
}

TEST_F(Pipelines, StoppedFbpKeepsItsPlanesAndGoesOn) {
    job = with(job, {{"size", "16x16x200"}, {"voxel-size", "2x2x0.075"}, {"beam", "fan"}, {"tilt", "0"}});
    const Array right = headless(job).volume;
    Progress stopping;
    const Reconstruction part =
        runner.reconstruct(job, stopping, {.partial = [&](const Reconstruction&) { stopping.requestStop(); }});
    ASSERT_FALSE(part.complete || part.planes.empty() || part.planes.end == 200);
    EXPECT_LT(difference(part.volume.planes(part.planes), right.planes(part.planes)), 1e-4);

    std::vector<Index> ends;
    const Reconstruction rest = runner.reconstruct(
        job, progress, {.partial = [&](const Reconstruction& so) { ends.push_back(so.planes.end); }});
    EXPECT_TRUE(rest.complete);
    EXPECT_GT(ends.front(), part.planes.end);
    EXPECT_LT(difference(rest.volume, right), 1e-4);
    EXPECT_THAT(part.volume.planes({part.planes.end, 200}).values(), testing::Each(0));
}

TEST_F(Pipelines, StoppedIterationsGoOnToTheSameVolume) {
    job = with(job, {{"algorithm", "cgls"}, {"iterations", "6"}});
    const Reconstruction right = headless(job);
    Progress stopping({.iterated = [&, seen = 0](double) mutable {
        if (++seen == 2) stopping.requestStop();
    }});
    int partials = 0;
    const Reconstruction part = runner.reconstruct(job, stopping, {.partial = [&](const auto&) { ++partials; }});
    EXPECT_FALSE(part.complete);
    EXPECT_GE(partials, 1);

    Progress more;
    EXPECT_TRUE(runner.reconstruct(with(job, {{"iterations", "4"}}), more).complete);
    const Reconstruction all = runner.reconstruct(job, more);
    EXPECT_EQ(more.residuals().size(), 4);
    EXPECT_THAT(all.residuals, testing::Pointwise(testing::DoubleNear(1e-4), right.residuals));
    EXPECT_LT(difference(all.volume, right.volume), 1e-5);
    EXPECT_LT(difference(part.volume, headless(with(job, {{"iterations", "2"}})).volume), 1e-5);
    EXPECT_EQ(runner.reconstruct(with(job, {{"iterations", "3"}}), more).residuals.size(), 3);
}

TEST_F(Pipelines, TheForecastAfterARunIsThatOfAWholeOne) {
    job = with(job, {{"algorithm", "sirt"}, {"iterations", "4"}});
    runner.reconstruct(job, progress);
    const double twoMore = runner.forecast(with(job, {{"iterations", "6"}})).seconds;
    EXPECT_GT(twoMore, 0);
    EXPECT_GT(runner.forecast(job).seconds, 2 * twoMore);
}

TEST_F(Pipelines, EverySolverOptionReachesTheSolver) {
    const auto changes = [&](const char* algorithm, const Typed& option) {
        const Job plain = with(job, {{"algorithm", algorithm}, {"iterations", "2"}, {"bin", "2"}, {"view-step", "4"}});
        return difference(headless(with(plain, option)).volume, headless(plain).volume) > 1e-4;
    };
    for (const auto& option : Typed{{"min", "0.01"},
                                    {"max", "0.01"},
                                    {"relaxation", "0.15"},
                                    {"subsets", "3"},
                                    {"view-order", "sequential"},
                                    {"view-order", "random"},
                                    {"start", "fbp"},
                                    {"tolerance", "0.9"},
                                    {"detector-supersampling", "2"},
                                    {"voxel-supersampling", "2"}})
        EXPECT_TRUE(changes("sart", {option})) << option.first;
    EXPECT_TRUE(changes("cgls", {{"damping", "20"}}));
    EXPECT_TRUE(changes("tv", {{"tv-strength", "100"}}));
}

TEST_F(Pipelines, EveryFilterOptionReachesTheFilter) {
    const Job plain = with(job, {{"filter", "tukey"}, {"crop-columns", "9:23"}});
    for (const auto& option :
         Typed{{"filter", "hann"}, {"filter-cutoff", "0.5"}, {"filter-parameter", "0.1"}, {"edge-padding", "0.5"}})
        EXPECT_GT(difference(headless(with(plain, {option})).volume, headless(plain).volume), 1e-3) << option.first;
    writeText("double.txt", "2\n2\n");
    const Values twice = combined(2, valuesOf(headless(job).volume), 0, Values(grid.size.count()));
    EXPECT_LT(relativeError(valuesOf(headless(with(job, {{"filter-file", "double.txt"}})).volume), twice), 1e-4);
}

TEST_F(Pipelines, MasksKeepVoxelsAndHidePixels) {
    job = with(job, {{"algorithm", "sirt"}, {"iterations", "3"}, {"bin", "2"}, {"skip-views", "0"}});
    const Shape size{16, 16, 8};
    Values inside(size.count(), 1), pixels(integrals.shape().count(), 7);
    inside[1000] = 0;
    pixels[(5 * 16 + 8) * 32 + 17] = 0;
    save("inside.mha", arrayOf(inside, size));
    save("start.mha", arrayOf(Values(size.count(), 0.25), size));
    save("pixels.mha", arrayOf(pixels, integrals.shape()));
    job = with(job, {{"volume-mask", "inside.mha"}, {"start", "start.mha"}, {"projection-mask", "pixels.mha"}});
    const Array right = headless(job).volume;
    EXPECT_EQ(right.values()[1000], 0.25f);
    EXPECT_LT(right.values()[1001], 0.2f);

    const Array frames = loadArray(openVolume("scan.mha", progress).values, progress);
    frames.block().row(5, 8)[17] = 1;
    save("scan.mha", frames);
    EXPECT_LT(difference(headless(job).volume, right), 1e-6);
    EXPECT_THAT(refusal([&] { headless(with(job, {{"bin", "1"}})); }), HasSubstr("has 16x16x8 voxels"));
}

TEST_F(Pipelines, InputsThatSpoilTheValuesAreNamed) {
    const auto warnings = [&](const Typed& more) {
        Progress own;
        Runner().reconstruct(with(job, more), own);
        return own.warnings();
    };
    using testing::ElementsAre;
    EXPECT_THAT(warnings({{"crop-columns", "13:31"}}), testing::IsEmpty());
    writeText("ramp.txt", "0\n0.5\n1\n");
    EXPECT_THAT(warnings({{"filter-file", "ramp.txt"}}), ElementsAre(HasSubstr("first gain")));

    job = with(job, {{"algorithm", "sirt"}, {"iterations", "1"}});
    Grid mirrored = grid;
    mirrored.axes[0] = {-1, 0, 0};
    mirrored.origin.x *= -1;
    writeVolume("mirrored.mha", Array::zeros(grid.size), mirrored, false, progress);
    EXPECT_THAT(warnings({{"start", "mirrored.mha"}}), ElementsAre(HasSubstr("mirrored or turned")));
    save("blind.mha", Array::zeros({32, 16, 1}));
    for (const Typed& mask : {Typed{{"volume-mask", "mirrored.mha"}}, Typed{{"projection-mask", "blind.mha"}}})
        EXPECT_THAT(refusal([&] { warnings(mask); }), testing::AllOf(HasSubstr(mask[0].first), HasSubstr("nothing")));
}

TEST_F(Pipelines, AReprojectionIsNearTheMeasuredView) {
    job.set(keys::viewStep, 2.0);
    const Grid tall = Grid::centred({32, 32, 24}, grid.voxel);
    const auto [measured, computed] =
        previewer.reproject(job, arrayOf(voxelised(phantom, tall), tall.size), tall, 3, progress);
    EXPECT_LT(difference(measured, integrals.planes({6, 7})), 1e-5);
    EXPECT_LT(difference(computed, measured), 0.05);
}

TEST_F(Pipelines, WhatCannotRunIsRefusedBeforeReading) {
    EXPECT_EQ(runner.opener.open(with(job, {{"axis-tilt", "88"}})).resolved.errors.at(0).option(), keys::algorithm);
    const Job huge = with(job, {{"size", "900000x900000x900000"}});
    const Forecast forecast = runner.forecast(huge);
    EXPECT_EQ(forecast.refusal.value().option(), keys::size);
    EXPECT_EQ(runner.forecast(job).diskBytes, 32 * 32 * 16 * 4);
    Progress own;
    EXPECT_THAT(refusal([&] { runner.reconstruct(huge, own); }), HasSubstr(format_as(keys::size)));
    EXPECT_THAT(stagesOf(own), testing::Not(testing::Contains("read")));
}

}  // namespace
}  // namespace tomodesk
