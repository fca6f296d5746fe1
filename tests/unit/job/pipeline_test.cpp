// Reading, previews, and what is kept between calls.
#include "engine/core/read_only_storage.hpp"
#include "engine/io/picture.hpp"
#include "pipelines.hpp"

namespace tomodesk {
namespace {

using namespace reference;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Pipelines, EverySelectionReconstructsThePhantomInPlace) {
    scan({64, 32, 90});
    for (const Typed& selection : std::vector<Typed>{{},
                                                     {{"bin", "2"}},
                                                     {{"crop-rows", "5:21"}, {"crop-columns", "3:59"}},
                                                     {{"view-step", "2"}, {"skip-views", "10"}},
                                                     {{"size", "64x64x1"}, {"volume-center", "0,0,1"}}}) {
        const Reconstruction result = headless(with(job, selection));
        const Index planes = result.grid.size.planes;
        const Range inner{planes / 4, planes - planes / 4};
        EXPECT_LT(relativeError(valuesOf(result.volume.planes(inner)), voxelised(phantom, result.grid.slab(inner))),
                  0.15)
            << testing::PrintToString(selection);
    }
}

TEST_F(Pipelines, PreviewsEqualSlicesOfTheVolume) {
    const Array volume = headless(job).volume;
    Grid upright{{32, 16, 1}, grid.voxel, grid.position({0, 20, 0}), {Vec3{1, 0, 0}, Vec3{0, 0, 1}, Vec3{0, -1, 0}}};
    const auto slices = previewer.preview(job, std::vector{grid.slab({9, 10}), upright}, Detail::full, progress);
    EXPECT_LT(difference(slices[0], volume.planes({9, 10})), 1e-4);
    EXPECT_LT(difference(slices[1], volume.rows({20, 21})), 1e-4);
}

TEST_F(Pipelines, APreviewKeepsNothingOfTheRowsFilteredBeforeAnEdit) {
    for (const auto& [name, value] :
         {std::pair{"center", "30.2"}, {"center", "33"}, {"filter", "hann"}, {"tilt", "2"}, {"view-step", "2"}}) {
        job.setText(option(name), value);
        const Reconstruction fresh = headless(job);
        const auto slices = previewer.preview(job, std::vector{fresh.grid.slab({9, 10})}, Detail::full, progress);
        EXPECT_LT(difference(slices[0], fresh.volume.planes({9, 10})), 1e-4) << option << ' ' << value;
    }
}

TEST_F(Pipelines, QuickPreviewsAreCloseToFullOnes) {
    scan({400, 24, 200});
    const std::vector slice{grid.slab({12, 13})};
    const Array quick = previewer.preview(job, slice, Detail::quick, progress)[0];
    ASSERT_EQ(quick.shape(), slice[0].size);
    EXPECT_LT(relativeError(valuesOf(quick), voxelised(phantom, slice[0])), 0.15);
}

TEST_F(Pipelines, OnlyWhatAnEditTouchedIsRecomputed) {
    EXPECT_THAT(stagesOfPreview(job, 8), ElementsAre("check", "align", "read", "filter", "preview"));
    EXPECT_THAT(stagesOfPreview(with(job, {{"size", "9x9x9"}}), 8), ElementsAre("preview"));
    EXPECT_THAT(stagesOfPreview(job, 1), ElementsAre("filter", "preview"));
    EXPECT_THAT(stagesOfPreview(job, 15), ElementsAre("preview"));
    EXPECT_THAT(stagesOfPreview(with(job, {{"center", "15"}}), 8), ElementsAre("align", "check", "filter", "preview"));
    EXPECT_THAT(stagesOfPreview(with(job, {{"dark", "1"}}), 8),
                ElementsAre("check", "align", "read", "filter", "preview"));
}

TEST_F(Pipelines, ARewrittenScanIsReadAgain) {
    const Array before = runner.reconstruct(job, progress).volume;
    scan({32, 16, 48}, 900);
    std::filesystem::last_write_time("scan.mha",
                                     std::filesystem::last_write_time("scan.mha") + std::chrono::seconds(1));
    const Array after = runner.reconstruct(job, progress).volume;
    EXPECT_GT(difference(after, before), 0.05);
    EXPECT_LT(difference(after, headless(job).volume), 1e-6);
}

/// Frames in memory that count how they are read, and ask for a stop at one view.
class WatchedFrames final : public ReadOnlyStorage {
public:
    explicit WatchedFrames(Array frames) : frames_(std::move(frames)) {}
    void readRows(Index plane, Range rows, float* to) const override {
        rowsRead += rows.size();
        if (plane == 1 && rows.size() == frames_.shape().rows) ++earlyFrameReads;
        if (plane == 41) stopping.requestStop();
        tomodesk::readRows(frames_, plane, rows, to);
    }

    mutable std::atomic<Index> rowsRead = 0, earlyFrameReads = 0;
    mutable Progress stopping;

private:
    Array frames_;
};

TEST_F(Pipelines, WhatTheSearchDecodedIsNotDecodedAgain) {
    const Shape shape = integrals.shape();
    const auto saveFrames = [&](double scale) {
        for (Index view = 0; view < shape.planes; ++view) {
            std::vector<std::uint8_t> counts;
            for (const float value : integrals.planes({view, view + 1}).values())
                counts.push_back(static_cast<std::uint8_t>(250 * std::exp(-scale * value)));
            const std::string name = fmt::format("frames/p{}.png", view);
            writeGreyPng(name, counts, shape.columns, true);
            // Without the chunk that marks it as a result.
            std::string bytes = readText(name);
            const std::size_t mark = bytes.find("tEXt") - 4;
            writeText(name, bytes.erase(mark, 12 + bytes[mark + 3]));
        }
    };
    std::filesystem::create_directory("frames");
    saveFrames(1);
    job.setScan("frames").set(keys::flat, 250.0);
    const Array right = headless(job).volume;
    Opener opener;
    opener.decodeOnce(job);
    const Job settled = settledJob(job, opener.searched(job, progress).resolved);
    // Whoever reads the files again now gets twice the values.
    saveFrames(2);
    EXPECT_LT(difference(Runner(Runner::Use::once, Search::done).reconstruct(settled, progress).volume, right), 1e-6);
    EXPECT_GT(difference(headless(job).volume, right), 0.5);
}

TEST_F(Pipelines, AStoppedReadingGoesOn) {
    job.setText(keys::estimate, "off");
    const Array right = headless(job).volume;
    const auto frames = std::make_shared<WatchedFrames>(openVolume("scan.mha", progress).values);
    job.setScan({});
    job.setFrames(Array(frames, integrals.shape()));
    EXPECT_THROW(runner.reconstruct(job, frames->stopping), Stopped);
    EXPECT_LT(difference(runner.reconstruct(job, progress).volume, right), 1e-6);
    EXPECT_EQ(frames->earlyFrameReads, 1);
}

TEST_F(Pipelines, OneSliceReadsFewRowsAndWarnsOfTheirDeadPixels) {
    scan({32, 64, 24});
    const Array stored = loadArray(openVolume("scan.mha", progress).values, progress);
    stored.block().row(7, 31)[12] = 0;
    const auto frames = std::make_shared<WatchedFrames>(stored);
    job.setScan({});
    job.setText(keys::size, "32x32x1").setText(keys::estimate, "off");
    Runner once;
    job.setFrames(Array(frames, stored.shape()));
    const Array slice = once.reconstruct(job, progress).volume;
    EXPECT_THAT(progress.warnings(), ElementsAre(HasSubstr("1 dead pixel")));
    EXPECT_LT(frames->rowsRead, 64 * 24 / 2);
    EXPECT_LT(difference(slice, runner.reconstruct(job.setFrames(stored), progress).volume), 1e-6);
}

TEST_F(Pipelines, UnlikelyValuesAreWarnedOfEachTime) {
    const auto warnings = [&](const Job& other) {
        Progress own;
        runner.reconstruct(other, own);
        return own.warnings();
    };
    EXPECT_THAT(warnings(job), testing::IsEmpty());
    for (int time = 0; time < 2; ++time)
        EXPECT_THAT(warnings(with(job, {{"flat", "100"}})), testing::Contains(HasSubstr(format_as(keys::flat))));
    EXPECT_THAT(warnings(job.unset(keys::flat).setText(keys::values, "attenuation")),
                ElementsAre(HasSubstr(format_as(keys::values))));
    save("scan.mha", integrals);
    runner.forget();
    EXPECT_THAT(warnings(job), testing::IsEmpty());
}

TEST_F(Pipelines, FramesAndSinogramsNeedNoGeometry) {
    job.set(keys::sourceDetector, 1.0).set(keys::bin, 2.0);
    EXPECT_LT(difference(previewer.frame(job, FrameKind::projection, 5, true, progress), integrals.planes({5, 6})),
              1e-5);
    EXPECT_EQ(previewer.frame(job, FrameKind::projection, 5, false, progress).values()[0], 1000);
    EXPECT_THAT(previewer.frame(job, FrameKind::flat, 0, false, progress).values(), testing::Each(1000));
    const Array sinogram = previewer.sinogram(job, 3, true, progress);
    EXPECT_EQ(sinogram.shape(), (Shape{32, 48, 1}));
    EXPECT_LT(difference(sinogram, integrals.rows({3, 4})), 1e-5);
    EXPECT_THAT(refusal([&] { previewer.frame(job, FrameKind::projection, 48, false, progress); }),
                HasSubstr("0 to 47"));
}

}  // namespace
}  // namespace tomodesk
