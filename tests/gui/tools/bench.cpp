// tomodesk-gui-bench [COLUMNS]: the main thread's longest stall while a simulated scan is loaded and reconstructed.
#include "driver.hpp"
#include "sandbox.hpp"

namespace {

using namespace tomodesk;
using namespace tomodesk::gui;

/// Times each event that is not part of another.
class TimedApplication : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override {
        if (!QThread::isMainThread() || inside_) return QApplication::notify(receiver, event);
        const QEvent::Type type = event->type();
        QElapsedTimer clock;
        clock.start();
        inside_ = true;
        const bool handled = QApplication::notify(receiver, event);
        inside_ = false;
        double& longest =
            type == QEvent::UpdateRequest || type == QEvent::Expose || type == QEvent::Paint ? drawing : other;
        longest = std::max(longest, clock.nsecsElapsed() / 1e6);
        return handled;
    }

    /// The longest so far, in milliseconds.
    double drawing = 0, other = 0;

private:
    bool inside_ = false;
};

}  // namespace

int main(int count, char** values) try {
    prepareApplication();
    TimedApplication application(count, values);
    const int side = QCoreApplication::arguments().value(1, "384").toInt();
    const Sandbox sandbox;
    Progress progress;
    simulateScan(Job().set("detector", Numbers(2, side)).set("views", 1.0 * side), sandbox.path("scan.json"), progress);
    Driver user;
    fmt::print("{0} views of {0} x {0} pixels. The longest event on the main thread:\n{1:<12}{2:>10}{3:>14}{4:>12}\n",
               side, "", "took (s)", "drawing (ms)", "other (ms)");
    const auto measure = [&](const char* name, const std::function<void()>& action) {
        application.drawing = application.other = 0;
        QElapsedTimer clock;
        clock.start();
        QTimer::singleShot(0, &user.window, action);
        QCoreApplication::processEvents();
        user.settle();
        fmt::print("{:<12}{:>10.1f}{:>14.0f}{:>12.0f}\n", name, clock.elapsed() / 1e3, application.drawing,
                   application.other);
    };
    Workbench& workbench = user.workbench;
    measure("open", [&] { workbench.open(sandbox.path("scan.json")); });
    measure("live slices", [&] { workbench.showPage(Page::reconstruct); });
    measure("FDK", [&] { workbench.reconstruct(); });
    measure("export", [&] { workbench.exportVolume(workbench.shownResult(), sandbox.path("volume.mha")); });
    measure("SIRT", [&] {
        workbench.document().edit(
            Job(workbench.document().job()).setText("algorithm", "sirt").setText("iterations", "2"), "SIRT");
        workbench.reconstruct();
    });
    measure("open volume", [&] { workbench.openVolume(sandbox.path("volume.mha")); });
    return workbench.messages().alert().isEmpty() ? 0 : 1;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
