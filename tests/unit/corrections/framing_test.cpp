#include "engine/corrections/framing.hpp"

#include "engine/geometry/circular_scan.hpp"
#include "engine/io/keys.hpp"
#include "frames.hpp"

namespace tomodesk {
namespace {

using Values = std::vector<float>;

Framing randomFraming(Shape stored, std::mt19937& random) {
    Framing framing{static_cast<int>(90 * (random() % 4))};
    const Shape turned = framing.turned(stored);
    const auto upTo = [&](Index count) { return static_cast<Index>(random() % count); };
    if (upTo(2) == 0) framing.columns = Range{upTo(5), turned.columns - upTo(5)};
    if (upTo(2) == 0) framing.rows = Range{upTo(5), turned.rows - upTo(5)};
    if (upTo(2) == 0) framing.views = {2, 0};
    framing.bin = 1 + upTo(3);
    return framing;
}

/// The mean of `value` over the turned pixels that make one framed pixel.
template <class Value>
auto binMean(const Framing& framing, Index view, Index row, Index column, Value value) {
    const Index top = framing.rows.value_or(Range()).begin + row * framing.bin;
    const Index left = framing.columns.value_or(Range()).begin + column * framing.bin;
    decltype(value(0, 0, 0)) sum{};
    for (Index i = 0; i < framing.bin * framing.bin; ++i)
        sum = sum +
              value(framing.views.empty() ? view : framing.views[view], top + i / framing.bin, left + i % framing.bin);
    return sum / (framing.bin * framing.bin);
}

TEST(Framing, TurnsAnticlockwiseAsDisplayed) {
    const Array frame = framesOf({3, 2, 1}, {1, 2, 3, 4, 5, 6});
    EXPECT_EQ(framed(frame, {90}).shape(), (Shape{2, 3, 1}));
    EXPECT_EQ(framed(frame, {90}).values(), (Values{3, 6, 2, 5, 1, 4}));
    EXPECT_EQ(framed(frame, {180}).values(), (Values{6, 5, 4, 3, 2, 1}));
    EXPECT_EQ(framed(frame, {0, true}).values(), (Values{3, 2, 1, 6, 5, 4}));
    EXPECT_EQ(framed(frame, {270, true, Range{1, 2}}).values(), (Values{4, 5, 6}));
    EXPECT_EQ(framed(frame, {270}).values(), (Values{4, 1, 5, 2, 6, 3}));
}

TEST(Framing, ASinogramIsBinnedAlongItsRow) {
    EXPECT_EQ(framed(framesOf({5, 1, 1}, {1, 3, 5, 9, 100}), {.bin = 2}).values(), (Values{2, 7}));
}

TEST(Framing, AnyRowsEqualThePlainSteps) {
    std::mt19937 random(1);
    const Array stored = randomFrames({37, 21, 3}, 0, 1, random);
    for (int trial = 0; trial < 100; ++trial) {
        const Framing framing = randomFraming(stored.shape(), random);
        const auto turned = [&](Index view, Index row, Index column) -> double {
            // Undoes one quarter turn at a time.
            Shape shape = framing.turned(stored.shape());
            for (int angle = 0; angle < framing.rotation; angle += 90) {
                column = shape.rows - 1 - std::exchange(row, column);
                std::swap(shape.rows, shape.columns);
            }
            return pixel(stored, view, row, column);
        };
        const Array ours = framed(stored, framing);
        const Range rows{trial % 3, ours.shape().rows - trial % 2};
        const Values values = ours.rows(rows).values();
        auto value = values.begin();
        for (Index view = 0; view < ours.shape().planes; ++view)
            for (Index row = rows.begin; row < rows.end; ++row)
                for (Index column = 0; column < ours.shape().columns; ++column)
                    ASSERT_NEAR(*value++, binMean(framing, view, row, column, turned), 1e-6) << trial;
    }
}

TEST(Framing, KeptPixelsStayWhereTheyWere) {
    std::mt19937 random(2);
    for (int trial = 0; trial < 40; ++trial) {
        const bool curved = trial % 2 == 0;
        const Geometry whole = CircularScan{.beam = Beam::cone,
                                            .detector = curved ? DetectorShape::cylindrical : DetectorShape::flat,
                                            .columns = 31,
                                            .rows = 31,
                                            .angles = {0, 50, 200},
                                            .sourceAxis = 100,
                                            .sourceDetector = 200,
                                            .center = 12,
                                            .tilt = 3}
                                   .geometry();
        const Framing framing = randomFraming(whole.stackShape(), random);
        const Geometry part = framed(whole, framing);
        ASSERT_EQ(part.stackShape(), framing.framed(whole.stackShape()));
        const auto position = [&](Index view, Index row, Index column) {
            return whole.pixelPosition(whole.views[view], column, row);
        };
        // On a cylinder, the mean of a few points lies just inside it.
        for (const Index column : {Index{0}, part.columns - 1})
            EXPECT_LT(length(part.pixelPosition(part.views[1], column, 2) - binMean(framing, 1, 2, column, position)),
                      curved ? 3e-3 : 1e-9);
    }
}

TEST(Framing, StepsThatDoNotFitAreRefused) {
    const auto of = [](const Framing& framing, Index rows = 8) { return [=] { framing.framed({10, rows, 3}); }; };
    EXPECT_THAT(of({90}, 1), refusedNaming("sinogram"));
    EXPECT_THAT(of({.bin = 11}), refusedNaming(fmt::format("{}: it is 11", keys::bin)));
    EXPECT_THAT(of({.views = {3}}), refusedNaming("view 3"));
}

}  // namespace
}  // namespace tomodesk
