// tomodesk-gui-walk cylinder|molar|tooth SCAN light|dark FOLDER: takes one of three public scans from opening to export
// with the mouse alone, in a window that fills the screen. FOLDER gets a picture of each step, the volume and the job.
#include "driver.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/handles.hpp"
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

void setUpMolar(Driver& user, const Save& save) {
    save("scan");
    user.click("Next: Geometry");
    user.choose("Beam", "cone");
    user.tap("angles", "0:0.8");
    user.tap("pixel-size", "0.747");
    user.tap("source-axis", "60");
    user.tap("source-detector", "364");
    save("geometry");
    user.click("Next: Align");
    save("align");
    user.click("Next: Correct");
}

/// `side` is the volume's width.
void analyze(Driver& user, const Save& save, double side) {
    user.click("Clear");
    auto& clip = static_cast<IntervalEditor&>(user.find<QWidget>("Clip in y"));
    user.drag(clip, {qRound(clip.xOf(0)), 10}, {qRound(clip.xOf(0.5)), 10});
    save("cut");
    user.drag(clip, {qRound(clip.xOf(0.5)), 10}, {qRound(clip.xOf(0)), 10});
    user.click("Next: Shape");
    user.settle();
    user.click("Drag to turn");
    user.drag(Pane::xy, QPointF(0.3, 0) * side, QPointF(0.3, 0.1) * side);
    save("shape");
    user.click("Reset");
    user.settle();
    user.click("Next: Segment");
    user.choose("Keep", "The largest");
    save("segment");
    user.click("Next: Analyze");
    save("pores");
    user.choose("Color", "Wall thickness");
    save("thickness");
    user.click("Next: Measure");
    user.click("Line");
    user.drag(Pane::xz, QPointF(-0.2, 0.1) * side, QPointF(0.2, 0.1) * side);
    user.click("Circle");
    for (const QPointF point : {QPointF(0.2, 0), QPointF(0, 0.2), QPointF(-0.2, 0)})
        user.drag(Pane::xy, point * side, point * side);
    save("measure");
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
    user.choose("Algorithm", "Model-based");
    save("slab");
    user.choose("Algorithm", "Filtered");
    user.click("Reconstruct", user.find<QLabel>("forecast").parentWidget());
    user.settle();
    user.click("Next: Inspect");
    user.settle();
    save("volume");
    const double side = user.workbench.panes().image(Pane::xy)->frame().width();
    user.click("Line");
    user.drag(Pane::xy, QPointF(-0.35, 0.1) * side, QPointF(0.35, 0.1) * side);
    user.click("Box");
    user.drag(Pane::xy, QPointF(0.04, -0.1) * side, QPointF(0.09, -0.15) * side);
    save("inspect");
    // The tooth has two slices.
    if (user.workbench.panes().shownGrid()->size.planes > 2) analyze(user, save, side);
    user.step("Export");
    for (const char* button : {"Export volume…", "Export figure…", "Save job"}) {
        user.click(button);
        user.answerByMouse();
    }
    save("export");
    user.step("Queue");
    user.drop(user.workbench.document().job().scan());
    user.click("Run the queue");
    save("queue");
}

}  // namespace

int main(int count, char** values) try {
    prepareApplication();
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(count, values);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() != 5)
        throw std::runtime_error("usage: tomodesk-gui-walk cylinder|molar|tooth SCAN light|dark FOLDER");
    const bool tooth = arguments[1] == "tooth";
    // A copy, because the dialogs offer names beside the scan.
    const fs::path folder = fs::absolute(pathFrom(arguments[4])),
                   scan = folder / pathFrom(tooth ? "tooth.h5" : arguments[1]);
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
    user.click(tooth ? "Open scan or job…" : "Open folder of projections…");
    user.answerByMouse(pathText(scan.filename()));
    (tooth ? setUpTooth : arguments[1] == "molar" ? setUpMolar : setUpCylinder)(user, save);
    finish(user, save);
    return user.workbench.messages().alert().isEmpty() ? 0 : 1;
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
