// tomodesk-gui-tour FOLDER: follows docs/guide/first-scan.md with the mouse, queues three more scans, and saves the
// manual's pictures.
#include "driver.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/theme.hpp"
#include "sandbox.hpp"

namespace {

using namespace tomodesk;
using namespace tomodesk::gui;

/// The frames of a part with pores, in the geometry of the tutorial's scan.
std::filesystem::path scanCasting(const Sandbox& sandbox, int number) {
    QRandomGenerator random(number);
    const auto within = [&](double reach) { return reach * (2 * random.generateDouble() - 1); };
    std::vector<Ellipsoid> parts{{{}, {10, 8.5, 9.5}, 0, 0.04}};
    while (std::ssize(parts) <= 25 * number) {
        const double radius = 0.3 + 1.2 * std::pow(random.generateDouble(), 4);
        const Vec3 center{within(8), within(8), parts.size() < 6 ? 0 : within(8)};
        const auto touches = [&](const Ellipsoid& other) { return length(other.center - center) < radius + 1.8; };
        if (length(center) + radius < 8 && std::none_of(parts.begin() + 1, parts.end(), touches))
            parts.push_back(ball(center, radius, -0.04));
    }
    const Job job = sandbox.scanOf("like.json", Job().setText(keys::detector, "192x192").setText(keys::views, "288"),
                                   [&](Index) { return parts; });
    const std::filesystem::path file = sandbox.path(QString("casting-%1.mha").arg(number));
    std::filesystem::rename(job.scan(), file);
    return file;
}

}  // namespace

int main(int count, char** values) try {
    prepareApplication();
    const QApplication application(count, values);
    const Sandbox sandbox;
    QSettings().setValue("theme", static_cast<int>(Theme::dark));
    Driver user;
    const auto save = [&](const QString& name) {
        user.settle();
        user.hover(user.window, {700, 5});
        QTest::qWait(300);
        writePicture(user.picture(user.window),
                     pathFrom(QCoreApplication::arguments().value(1, ".") + "/" + name + ".png"));
    };

    user.choose("Phantom", "beads");
    user.tap("noise", "0.3");
    user.tap("center-error", "4");
    save("start");
    user.click("Simulate a scan");
    save("scan");
    user.click("Next: Geometry");
    save("geometry");
    user.click("Next: Align");
    save("align-right");
    user.turnDial("center", -40);
    save("align-wrong");
    user.click("Take what the data show");
    user.step("Reconstruct");
    user.settle();
    save("reconstruct");
    user.reconstruct();
    user.step("Inspect");
    user.settle();
    user.click("Line");
    user.drag(Pane::xy, {-11.5, 0}, {11.5, 0});
    user.click("Box");
    user.drag(Pane::xz, {-2, 4}, {1, 6.5});
    save("inspect");
    user.click("Clear");
    user.click("Discard this volume");
    user.answer(QMessageBox::Discard);

    user.step("Queue");
    user.drop(QList{scanCasting(sandbox, 1), scanCasting(sandbox, 2), scanCasting(sandbox, 3)});
    user.click("A summary of all scans' porosity");
    user.click("Run the queue");
    save("queue");
    user.workbench.queue().open(2);
    user.settle();
    user.step("Analyze");
    save("pores");
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
