#include "gui/worker/lane.hpp"

#include <gmock/gmock.h>

#include <atomic>

#include "event_loop.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::gui {
namespace {

using testing::ElementsAre;

class LaneTest : public WithEventLoop {
protected:
    /// Works until released or stopped.
    Lane::Task task(const QString& key, int number, bool finishes = false) {
        const auto work = [this, number](Progress& progress) -> Lane::Then {
            while (!released) {
                progress.checkpoint();
                QThread::msleep(1);
            }
            return [this, number] { delivered.push_back(number); };
        };
        return {key, work, {}, finishes};
    }

    void drain() {
        released = true;
        waitFor([this] { return !lane.busy(); });
    }

    std::atomic<bool> released = false;
    std::vector<int> delivered;
    Lane lane;
};

TEST_F(LaneTest, NewerTaskReplacesRunningAndWaitingOnesOfItsKey) {
    for (const int number : {1, 2}) lane.submit(task("a", number));
    lane.submit(task("b", 3));
    lane.submit(task("a", 4));
    drain();
    EXPECT_THAT(delivered, ElementsAre(3, 4));
}

TEST_F(LaneTest, TaskThatFinishesIsDeliveredUnlessCancelled) {
    for (const int number : {1, 2, 3}) lane.submit(task("a", number, true));
    drain();
    lane.submit(task("a", 4, true));
    lane.cancel("a");
    drain();
    EXPECT_THAT(delivered, ElementsAre(1, 3));
}

TEST_F(LaneTest, FailureReachesTheMainThreadAndTheLaneGoesOn) {
    QString reason;
    lane.submit({"", [](Progress&) -> Lane::Then { throw InputError("no {}", "luck"); },
                 [&](const QString& text) { reason = QThread::isMainThread() ? text : ""; }});
    lane.submit(task("", 1));
    drain();
    EXPECT_EQ(reason, "no luck");
    EXPECT_THAT(delivered, ElementsAre(1));
}

TEST_F(LaneTest, StopEndsAPausedTaskAndSoDoesDestruction) {
    lane.submit(task("a", 1));
    lane.setPaused(true);
    lane.stop();
    waitFor([this] { return !lane.busy(); });
    EXPECT_FALSE(lane.paused());
    Lane().submit(task("a", 2));
    drain();
    EXPECT_THAT(delivered, ElementsAre());
}

}  // namespace
}  // namespace tomodesk::gui
