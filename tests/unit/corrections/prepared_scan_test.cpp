#include "engine/corrections/prepared_scan.hpp"

#include "engine/io/keys.hpp"
#include "frames.hpp"

namespace tomodesk {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Preparing : public testing::Test {
protected:
    Array load(const Array& stored, const Preparation& preparation) {
        return PreparedScan(stored, preparation, progress).load(progress);
    }

    /// A sloping plane, which interpolation reproduces.
    static Array ramp(Shape shape) {
        std::vector<float> values(shape.count());
        for (Index i = 0; i < shape.count(); ++i)
            values[i] = 100 + 2 * (i % shape.columns) + 3 * (i / shape.columns % shape.rows);
        return framesOf(shape, values);
    }

    const Preparation asAttenuation{.values = FrameValues::attenuation};
    Progress progress;
    std::mt19937 random{1};
};

TEST_F(Preparing, MatchesTheFormulaInDoublePrecision) {
    for (const Index columns : {1, 7, 8, 67}) {
        const Array frames = randomFrames({columns, 5, 4}, 111, 5e4, random),
                    flats = randomFrames({columns, 5, 3}, 3e4, 4e4, random);
        const Array darks = randomFrames({columns, 5, 2}, 90, 110, random);
        const Array ours = load(frames, {.flat = {.images = flats}, .dark = {.images = darks}});
        for (Index i = 0; i < frames.shape().count(); ++i) {
            const Index view = i / (5 * columns), row = i / columns % 5, column = i % columns;
            const auto at = [&](const Array& array, Index plane) -> double { return pixel(array, plane, row, column); };
            const double dark = (at(darks, 0) + at(darks, 1)) / 2,
                         flat = (at(flats, 0) + at(flats, 1) + at(flats, 2)) / 3;
            ASSERT_NEAR(at(ours, view), -std::log((at(frames, view) - dark) / (flat - dark)), 2e-6);
        }
    }
    EXPECT_THAT(progress.warnings(), ElementsAre());
}

TEST_F(Preparing, FlatsAreFramedAsTheFramesAre) {
    const Array flat = randomFrames({9, 12, 1}, 100, 200, random), frames = Array::allocate({9, 12, 2});
    for (Index i = 0; i < frames.shape().count(); ++i)
        frames.block().data[i] = flat.block().data[i % 108] * (i < 108 ? 0.5f : 0.25f);
    const Array ours =
        load(frames, {{270, false, Range{1, 10}, Range{2, 8}, 2, {1}}, FrameValues::intensity, {.images = flat}});
    EXPECT_EQ(ours.shape(), (Shape{4, 3, 1}));
    EXPECT_THAT(ours.values(), testing::Each(testing::FloatEq(std::log(4.f))));
}

TEST_F(Preparing, IntensitiesAreMendedThenBinnedThenLogged) {
    const Array ours = load(framesOf({4, 1, 1}, {10, 30, 0, 50}), {.framing = {.bin = 2}, .flat = {100}});
    EXPECT_THAT(ours.values(), ElementsAre(testing::FloatEq(-std::log(0.2f)), testing::FloatEq(-std::log(0.45f))));
}

TEST_F(Preparing, SoundAttenuationIsUntouched) {
    const Array frames = randomFrames({13, 4, 3}, -1, 1, random);
    EXPECT_EQ(load(frames, asAttenuation).values(), frames.values());
    EXPECT_THAT(progress.warnings(), ElementsAre());
}

TEST_F(Preparing, DeadPixelsAreInterpolatedAndNoOthersChange) {
    const Shape shape{21, 20, 3};
    const Array frames = ramp(shape), flat = framesOf({21, 20, 1}, std::vector<float>(420, 1000));
    const Preparation preparation{.flat = {.images = flat}, .dark = {10}};
    const Array sound = load(frames, preparation);
    pixel(flat, 0, 15, 15) = 10;
    pixel(frames, 0, 2, 2) = 10;
    pixel(frames, 0, 2, 8) = -5;
    pixel(frames, 0, 5, 5) = NAN;
    pixel(frames, 0, 8, 19) = INFINITY;
    for (Index i = 0; i < 9; ++i) pixel(frames, 1, 3 + i / 3, 3 + i % 3) = 0;
    for (Index row = 0; row < 20; ++row) pixel(frames, 2, row, 7) = 0;
    for (Index column = 0; column < 21; ++column) pixel(frames, 2, 4, column) = 0;

    const Array ours = load(frames, preparation);
    for (Index i = 0; i < shape.count(); ++i) {
        const float stored = frames.block().data[i];
        const bool live = stored > 10 && std::isfinite(stored) && flat.block().data[i % 420] > 10;
        ASSERT_NEAR(ours.block().data[i], sound.block().data[i], live ? 0 : 1e-6) << i;
    }
    // 3 from the flat, 4 single ones, a cluster of 9, and a cross of 40.
    EXPECT_THAT(progress.warnings(), ElementsAre(AllOf(HasSubstr("56 dead pixels"), HasSubstr("3 of 3 frames"),
                                                       HasSubstr("1 are dead in every frame"))));
}

TEST_F(Preparing, ASinogramIsMendedAlongItsRow) {
    const Array ours = load(framesOf({6, 1, 2}, {NAN, 1, NAN, -INFINITY, 4, NAN, 9, 9, 9, 9, 9, 9}), asAttenuation);
    EXPECT_THAT(ours.values(), ElementsAre(1, 1, 2, 3, 4, 4, 9, 9, 9, 9, 9, 9));
    EXPECT_THAT(progress.warnings(),
                ElementsAre(AllOf(HasSubstr("4 dead pixels"), HasSubstr("1 of 2 frames"), HasSubstr("33%"))));
}

TEST_F(Preparing, AnyRowsEqualThoseOfTheWholeAndCountOnce) {
    for (int trial = 0; trial < 30; ++trial) {
        const Array frames = randomFrames({11, 60, 2}, -10 * trial, 100, random);
        const Index firstDead = random() % 40;
        std::fill_n(&pixel(frames, 1, firstDead, 0), 11 * (random() % 20), 0);
        const Preparation preparation{.framing = {.bin = 1 + trial % 2}, .flat = {100}};
        Progress inWhole, inParts;
        const Array whole = PreparedScan(frames, preparation, inWhole).load(inWhole);
        const PreparedScan scan(frames, preparation, inParts);
        for (const Index step : {1, 7})
            for (const Range rows : Range{0, whole.shape().rows}.split(step))
                ASSERT_EQ(scan.corrected().rows(rows).values(), whole.rows(rows).values()) << trial;
        scan.warnOfDeadPixels(inParts);
        EXPECT_EQ(inParts.warnings(), inWhole.warnings());
    }
}

TEST_F(Preparing, WhatIsWhollyDeadIsRefused) {
    const Array frames = ramp({5, 30, 3});
    const auto with = [&](const Preparation& preparation) { return [=, this] { load(frames, preparation); }; };
    EXPECT_THAT(with({.flat = {50}, .dark = {50}}), refusedNaming(fmt::format("{} 50", keys::flat)));
    std::fill_n(&pixel(frames, 2, 0, 0), 150, 0);
    EXPECT_THAT(with({.flat = {.images = frames}}), refusedNaming("image 3 of 3"));
    EXPECT_THAT(with({.framing = {.views = {0, 2}}, .flat = {500}}), refusedNaming("view 2"));
    EXPECT_THAT([&] { PreparedScan(frames, {.flat = {500}}, progress).corrected().rows({3, 4}).values(); },
                refusedNaming("view 2"));
    EXPECT_THAT([&] { load(Array::zeros({5, 5, 5}), {}); }, refusedNaming(fmt::format("no {}", keys::flat)));
}

TEST_F(Preparing, WithNoFlatTheAirIsFoundDespiteNoiseHotPixelsAndACrop) {
    const Array frames = randomFrames({256, 20, 9}, 39800, 40200, random);
    for (Index line = 0; line < 180; ++line) {
        float* row = &pixel(frames, line / 20, line % 20, 0);
        std::fill_n(row + 30, 200, 10000.f);
        row[random() % 30] = 65535;
    }
    const Array ours = load(frames, {.framing = {.columns = Range{100, 110}}});
    EXPECT_NEAR(pixel(ours, 4, 10, 5), std::log(4.0), 0.003);
    EXPECT_THAT(progress.warnings(), ElementsAre(AllOf(HasSubstr(format_as(keys::flat)), HasSubstr(" 400"))));
}

TEST_F(Preparing, StopsWhenAsked) {
    const PreparedScan scan(ramp({5, 5, 5}), asAttenuation, progress);
    progress.requestStop();
    EXPECT_THROW(scan.load(progress), Stopped);
}

}  // namespace
}  // namespace tomodesk
