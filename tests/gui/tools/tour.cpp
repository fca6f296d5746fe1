// tomodesk-gui-tour FOLDER: follows docs/guide/first-scan.md with the mouse, and saves its pictures.
#include "driver.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/theme.hpp"
#include "sandbox.hpp"

int main(int count, char** values) try {
    using namespace tomodesk::gui;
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
    return 0;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
