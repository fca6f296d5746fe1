// tomodesk-gui-walk cylinder|tooth SCAN light|dark FOLDER: takes one of two public scans from opening to export with
// the mouse alone, in a window that fills the screen. FOLDER gets a picture of each step, the volume and the job.
#include "driver.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/theme.hpp"
#include "sandbox.hpp"

namespace {

using namespace tomodesk::gui;
namespace fs = std::filesystem;

using Save = std::function<void(const QString&)>;

void setUpCylinder(Driver& user, const Save& save) {
    user.choose("Rotate images", "270");
    save("scan");
    user.click("Next: Geometry");
    user.choose("Beam", "cone");
    user.click("Choose for Angles");
    save("geometry-angles");
    user.pick("Full turn:");
    user.tap("pixel-size", "0.3703");
    user.openKeypad("source-axis");
    user.tapKeys("308.7");
    save("geometry-keypad");
    user.click("Set", &user.popup());
    user.tap("source-detector", "457.7");
    save("geometry");
    user.click("Next: Align");
    user.click("Find the axis");
    save("align");
    user.click("Next: Correct");
    user.takeOffer("Flat field", "The air");
    save("correct-air");
    user.drag(Pane::projection, {45, 120}, {62, 240});
}

void setUpTooth(Driver& user, const Save& save) {
    save("scan");
    user.click("Next: Geometry");
    save("geometry");
    user.click("Next: Align");
    user.settle();
    user.click("Sweep around the center");
    save("align");
    user.click("End the sweep");
    user.click("Next: Correct");
    user.choose("Remove rings", "auto");
}

void finish(Driver& user, const Save& save) {
    save("correct");
    user.click("Next: Reconstruct");
    save("reconstruct");
    user.click("Reconstruct", user.find<QLabel>("forecast").parentWidget());
    user.settle();
    user.click("Next: Inspect");
    user.settle();
    const double side = user.workbench.panes().image(Pane::xy)->frame().width();
    user.click("Line");
    user.drag(Pane::xy, QPointF(-0.35, 0.1) * side, QPointF(0.35, 0.1) * side);
    user.click("Box");
    user.drag(Pane::xy, QPointF(0.04, -0.1) * side, QPointF(0.09, -0.15) * side);
    save("inspect");
    user.click("Next: Export");
    for (const char* button : {"Export volume…", "Save job"}) {
        user.click(button);
        user.answerByMouse();
    }
    save("export");
}

}  // namespace

int main(int count, char** values) try {
    prepareApplication();
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(count, values);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() != 5)
        throw std::runtime_error("usage: tomodesk-gui-walk cylinder|tooth SCAN light|dark FOLDER");
    const bool cylinder = arguments[1] == "cylinder";
    // A copy, because the dialogs offer names beside the scan.
    const fs::path folder = fs::absolute(pathFrom(arguments[4])), scan = folder / (cylinder ? "cylinder" : "tooth.h5");
    fs::create_directories(folder);
    fs::copy(pathFrom(arguments[2]), scan);
    fs::current_path(folder);

    const Sandbox sandbox;
    QSettings().setValue("theme", static_cast<int>(arguments[3] == "dark" ? Theme::dark : Theme::light));
    Driver user(QGuiApplication::primaryScreen()->size());
    const Save save = [&, number = 0](const QString& name) mutable {
        user.settle();
        QTest::qWait(300);
        writePicture(user.window.screen()->grabWindow(0).toImage(),
                     folder / fmt::format("{:02}-{}.png", ++number, name.toStdString()));
    };
    save("start");
    user.click(cylinder ? "Open folder of projections…" : "Open scan or job…");
    user.answerByMouse(pathText(scan.filename()));
    (cylinder ? setUpCylinder : setUpTooth)(user, save);
    finish(user, save);
    return user.workbench.messages().alert().isEmpty() ? 0 : 1;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
