// tomodesk-gui-bench [COLUMNS]: the main thread's longest stall while a simulated scan is loaded and reconstructed.
#include <ctime>

#include "driver.hpp"
#include "engine/volume/keys.hpp"
#include "sandbox.hpp"

namespace {

using namespace tomodesk;
using namespace tomodesk::gui;

double threadMilliseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/// Times each event of the main thread, and tells drawing from the rest.
class TimedApplication : public QApplication {
public:
    using QApplication::QApplication;

    /// In milliseconds: on the clock, and on the processor, which other programs don't add to.
    struct Times {
        double wall = 0, processor = 0;
    };

    bool notify(QObject* receiver, QEvent* event) override {
        if (!QThread::isMainThread() || drawing_) return QApplication::notify(receiver, event);
        const QEvent::Type type = event->type();
        // An OpenGL widget also draws when it is shown or resized.
        const bool draws =
            type == QEvent::UpdateRequest || type == QEvent::Expose || receiver->inherits("QOpenGLWidget");
        const Times drawnBefore = drawn_;
        const double processorBefore = threadMilliseconds();
        QElapsedTimer clock;
        clock.start();
        drawing_ = draws;
        const bool handled = QApplication::notify(receiver, event);
        drawing_ = false;
        const Times took{clock.nsecsElapsed() / 1e6 - (drawn_.wall - drawnBefore.wall),
                         threadMilliseconds() - processorBefore - (drawn_.processor - drawnBefore.processor)};
        if (draws) drawn_ = {drawn_.wall + took.wall, drawn_.processor + took.processor};
        Times& longest = draws ? longestDrawing : longestOther;
        longest = {std::max(longest.wall, took.wall), std::max(longest.processor, took.processor)};
        return handled;
    }

    Times longestDrawing, longestOther;

private:
    bool drawing_ = false;
    Times drawn_;
};

}  // namespace

int main(int count, char** values) try {
    prepareApplication();
    TimedApplication application(count, values);
    const int side = QCoreApplication::arguments().value(1, "384").toInt();
    const Sandbox sandbox;
    Progress progress;
    simulateScan(Job().set(keys::detector, Numbers(2, side)).set(keys::views, 1.0 * side), sandbox.path("scan.json"),
                 progress);
    Driver user;
    fmt::print(
        "{0} views of {0} x {0} pixels. The longest event on the main thread:\n{1:<12}{2:>10}{3:>14}{4:>12}{5:>24}\n",
        side, "", "took (s)", "drawing (ms)", "other (ms)", "other, processor (ms)");
    const auto measure = [&](const char* name, const std::function<void()>& action) {
        application.longestDrawing = application.longestOther = {};
        QElapsedTimer clock;
        clock.start();
        QTimer::singleShot(0, &user.window, action);
        QCoreApplication::processEvents();
        user.settle();
        fmt::print("{:<12}{:>10.1f}{:>14.0f}{:>12.0f}{:>24.0f}\n", name, clock.elapsed() / 1e3,
                   application.longestDrawing.wall, application.longestOther.wall, application.longestOther.processor);
    };
    Workbench& workbench = user.workbench;
    measure("open", [&] { workbench.open(sandbox.path("scan.json")); });
    measure("live slices", [&] { workbench.panes().showPage(Page::reconstruct); });
    measure("FDK", [&] { workbench.reconstruct(); });
    measure("segment", [&] { workbench.panes().showPage(Page::segment); });
    // From the edit until the three slices are painted anew.
    double slowest = 0;
    for (int step = 0; step < 20; ++step) {
        QElapsedTimer clock;
        clock.start();
        workbench.document().setNumber(keys::threshold, 0.01 + 0.001 * step);
        user.window.repaint();
        slowest = std::max(slowest, clock.nsecsElapsed() / 1e9);
    }
    user.settle();
    fmt::print("{:<12}{:>10.3f}\n", "threshold", slowest);
    measure("pores", [&] { workbench.panes().showPage(Page::analyze); });
    measure("thickness", [&] { workbench.panes().setView(&ViewSettings::overlay, Overlay::thickness); });
    workbench.panes().showPage(Page::reconstruct);
    measure("export",
            [&] { workbench.files().exportVolume(workbench.panes().shownResult(), sandbox.path("volume.mha"), {}); });
    measure("SIRT", [&] {
        workbench.document().edit(
            Job(workbench.document().job()).setText(keys::algorithm, "sirt").setText(keys::iterations, "2"), "SIRT");
        workbench.reconstruct();
    });
    measure("open volume", [&] { workbench.files().openVolume(sandbox.path("volume.mha")); });
    return workbench.messages().alert().isEmpty() ? 0 : 1;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
