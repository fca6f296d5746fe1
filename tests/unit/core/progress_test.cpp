#include "kernels/base/progress.hpp"

#include <gmock/gmock.h>

#include <future>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using testing::ElementsAre;
using testing::Key;

TEST(Progress, MapsNestedPartsAndNeverFallsWithinAStage) {
    std::vector<double> seen;
    Progress progress({.advanced = [&](const std::string&, double fraction) { seen.push_back(fraction); }});
    progress.beginStage("first");
    {
        const Progress::Part half(progress, 0.5, 1), quarter(progress, 0, 0.5);
        progress.advance(0.5);
        progress.advance(0.25);
        progress.advance(7);
    }
    progress.advance(1);
    progress.beginStage("second");
    progress.advance(0.25);
    EXPECT_THAT(seen, ElementsAre(0, 0.625, 0.75, 1, 0, 0.25));
}

TEST(Progress, TimesEachStageOnceInOrder) {
    Progress progress;
    for (const char* stage : {"read", "solve", "read"}) progress.beginStage(stage);
    EXPECT_THAT(progress.seconds(), ElementsAre(Key("read"), Key("solve")));
}

TEST(Progress, KeepsEachWarningOnceAndEveryResidual) {
    int heard = 0;
    Progress progress({.warned = [&](const std::string&) { ++heard; }});
    for (const char* warning : {"a", "b", "a"}) {
        progress.warn(warning);
        progress.addResidual(2);
    }
    EXPECT_THAT(progress.warnings(), ElementsAre("a", "b"));
    EXPECT_EQ(heard, 2);
    EXPECT_THAT(progress.residuals(), ElementsAre(2, 2, 2));
}

TEST(Progress, AStopEndsAPause) {
    Progress progress;
    progress.setPaused(true);
    auto work = std::async(std::launch::async, [&] { progress.advance(0.5); });
    EXPECT_EQ(work.wait_for(std::chrono::milliseconds(30)), std::future_status::timeout);
    progress.requestStop();
    EXPECT_THROW(work.get(), Stopped);
}

}  // namespace
}  // namespace tomodesk
