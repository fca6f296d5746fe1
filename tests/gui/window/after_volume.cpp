#include "driver.hpp"
#include "engine/volume/keys.hpp"
#include "gui/model/volume/findings.hpp"
#include "gui/views/canvas.hpp"
#include "gui/views/handles.hpp"
#include "gui/views/movie.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

/// From 0 outside to 1 inside, over about a voxel.
double filled(double depth) {
    return std::erfc(-depth / 0.8) / 2;
}

/// 30 by 8 by 20 mm.
double plate(Vec3 at) {
    return filled(std::min({15 - std::abs(at.x), 4 - std::abs(at.y), 10 - std::abs(at.z)}));
}

bool isTinted(const QColor& colour) {
    return colour.red() > colour.blue() + 40;
}

/// The share of the 3D view, beside its compass, that has a clear color.
double colouredShare(Driver& user, const std::function<bool(const QColor&)>& counts) {
    const QImage picture = user.picture(user.window.views().volumeCanvas());
    double count = 0;
    for (int y = 0; y < picture.height(); ++y)
        for (int x = picture.width() / 5; x < picture.width(); ++x) count += counts(picture.pixelColor(x, y)) ? 1 : 0;
    return count / (picture.width() * picture.height());
}

}  // namespace

void AfterVolume::turnCropScaleAndCalibrate() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.openVolumeOf(sandbox.path("volume.mha"), {49, 49, 31}, [](Vec3 at) { return 0.02 * plate(at); });
    const auto valueAt = [&](Pane pane, QPointF point) { return *workbench.panes().image(pane)->valueAt(point); };
    user.step("Shape");
    user.click("Drag to turn");
    user.drag(Pane::xz, {10, 0}, {7, 7});
    QCOMPARE_LT(std::abs(turnOf(workbench.document().job()).y + 45), 1.5);
    QCOMPARE(workbench.panes().shownResult()->parent, 1);
    // The plate's long side has followed the pointer.
    QVERIFY(valueAt(Pane::xz, {9, 9}) > 0.019 && valueAt(Pane::xz, {-9, 9}) < 0.001);
    user.press(QKeySequence("Ctrl+Z"));
    user.settle();
    QCOMPARE(workbench.runs().results().size(), 1);

    user.click("Drag a crop");
    user.drag(Pane::xy, {-20.5, -10.5}, {20.5, 10.5});
    QCOMPARE(workbench.panes().shownResult()->volume.grid.size, (Shape{41, 21, 31}));
    user.click("Line");
    user.drag(Pane::xy, {-15.3, 1}, {15.4, 1});
    QTest::keyClicks(&user.find<QLineEdit>("Known length"), "7,5");
    user.click("Set");
    user.settle();
    QCOMPARE_LT(std::abs(workbench.panes().shownResult()->volume.grid.voxel.x - 0.25), 0.001);
    QCOMPARE(workbench.panes().shownResult()->volume.grid.size, (Shape{41, 21, 31}));

    user.click("Box");
    user.drag(Pane::xy, {-0.3, 1.7}, {0.3, 2.3});
    user.click("First");
    user.drag(Pane::xy, {-0.3, -0.3}, {0.3, 0.3});
    user.click("Second");
    user.settle();
    QCOMPARE(workbench.panes().image(Pane::xy)->unit, "HU");
    QVERIFY(std::abs(valueAt(Pane::xy, {2, 0})) < 2 && std::abs(valueAt(Pane::xy, {2, 2.2}) + 1000) < 2);
    QCOMPARE(workbench.runs().results().size(), 2);
}

void AfterVolume::thresholdLimitAndThickness() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.openVolumeOf(sandbox.path("volume.mha"), {49, 49, 31},
                      [](Vec3 at) { return plate(at) + 0.7 * filled(4 - length(at - Vec3{0, 15, 0})); });
    const QPointF inPlate(8, 2), inBall(1.5, 16.5);
    user.step("Segment");
    user.settle();
    QCOMPARE_LT(std::abs(*workbench.analysis().threshold() - 0.5), 0.03);
    QVERIFY(isTinted(user.colourAt(Pane::xy, inPlate)) && isTinted(user.colourAt(Pane::xy, inBall)));
    QVERIFY(!isTinted(user.colourAt(Pane::xy, {8, 8})));

    // The color follows at once, before any worker has answered.
    auto& editor = static_cast<ThresholdEditor&>(user.find<QWidget>("Threshold on the histogram"));
    QTest::mouseClick(&editor, Qt::LeftButton, {}, {qRound(editor.xOf(0.85)), 30});
    QVERIFY(!workbench.analysis().findings());
    QVERIFY(isTinted(user.colourAt(Pane::xy, inPlate)) && !isTinted(user.colourAt(Pane::xy, inBall)));
    user.type("threshold", "5");
    QVERIFY(!workbench.analysis().findings() && !user.find<QLabel>("refusal").text().isEmpty());
    user.click("Automatic threshold");
    user.choose("Keep", "The largest");
    QVERIFY(isTinted(user.colourAt(Pane::xy, inPlate)) && !isTinted(user.colourAt(Pane::xy, inBall)));

    user.choose("Limit to", "A cylinder");
    user.click("Drag a limit");
    user.drag(Pane::xy, {-7, -7}, {7, 7});
    QVERIFY(isTinted(user.colourAt(Pane::xy, {3, 2})) && !isTinted(user.colourAt(Pane::xy, {11, 2})));
    const double radius = workbench.document().job().get(keys::limitCylinder)->at(2);
    const double area = 2 * (4 * std::sqrt(radius * radius - 16) + radius * radius * std::asin(4 / radius));
    QCOMPARE_LT(std::abs(radius - 7), 0.3);
    QCOMPARE_LT(std::abs(workbench.analysis().findings()->analysis.measures.porosity.materialVolume / (20 * area) - 1),
                0.03);

    user.click("No limit");
    user.step("Analyze");
    user.choose("Color", "Wall thickness");
    QCOMPARE_LT(std::abs(user.find<QLabel>("headline").text().split(' ')[2].toDouble() - 8), 0.4);
    const auto isRed = [](const QColor& colour) {
        return colour.red() > 90 && colour.red() > 2 * colour.blue() && colour.red() > 1.5 * colour.green();
    };
    QVERIFY(isRed(user.colourAt(Pane::xy, {3, 2})));
    QCOMPARE_GT(colouredShare(user, isRed), 0.01);
}

void AfterVolume::measurementsSnapAndAreKept() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.openVolumeOf(sandbox.path("volume.mha"), {49, 49, 31},
                      [](Vec3 at) { return plate(at) + filled(6 - length(at - Vec3{0, 15, 0})); });
    user.step("Measure");
    user.settle();
    const auto valueOf = [&](int index) { return workbench.measurements().all().at(index).value().value(); };
    user.click("Line");
    user.drag(Pane::xy, {8, -4.8}, {8, 3.3});
    user.drag(Pane::xz, {-15.6, 3}, {5, 3});
    user.drag(Pane::xz, {5, 3}, {14.5, 3});
    QVERIFY(std::abs(valueOf(0) - 8) < 0.05 && std::abs(valueOf(1) - 30) < 0.05);
    user.click("Circle");
    for (const QPointF point : {QPointF(6.6, 15), QPointF(0, 21.5), QPointF(-4, 11)}) user.drag(Pane::xy, point, point);
    QCOMPARE_LT(std::abs(valueOf(2) - 12), 0.1);
    user.click("Angle");
    for (const QPointF point : {QPointF(20, -20), QPointF(-10, -20), QPointF(-20, -10)})
        user.drag(Pane::xy, point, point);
    QCOMPARE_LT(std::abs(valueOf(3) - 135), 1.5);
    // One that is given up half way is dropped.
    user.drag(Pane::xy, {20, 20}, {20, 20});
    user.click("Box");
    user.drag(Pane::xy, {-10, -2}, {-4, 2});
    QCOMPARE_LT(std::abs(valueOf(4) - 1), 0.01);

    auto& table = user.find<QTreeWidget>("kept");
    QCOMPARE(table.topLevelItemCount(), 5);
    const auto onCircle = [&] { return user.colourAt(Pane::xy, {4.24, 19.24}).hsvSaturation() > 40; };
    QVERIFY(onCircle());
    user.wheel(user.view(Pane::xy), 4);
    QVERIFY(!onCircle());
    user.click(*table.viewport(), table.visualItemRect(table.topLevelItem(2)).center());
    user.settle();
    QCOMPARE(workbench.panes().crosshair(), (Vec3{0, 15, 0}));
    user.click("Delete");
    QVERIFY(table.topLevelItemCount() == 4 && !onCircle());
}

void AfterVolume::cutFacesAreSolid() {
    const Sandbox sandbox;
    Driver user;
    QRandomGenerator random(1);
    user.openVolumeOf(sandbox.path("volume.mha"), {48, 48, 48},
                      [&](Vec3 at) { return filled(20 - length(at)) + 0.2 * (random.generateDouble() - 0.5); });
    auto& clip = static_cast<IntervalEditor&>(user.find<QWidget>("Clip in y"));
    user.drag(clip, {qRound(clip.xOf(0)), 10}, {qRound(clip.xOf(0.5)), 10});
    const auto [picture, pixelsPerMm] = user.window.views().volumeCanvas().picture({600, 400}, true);
    // Shaded noise would leave dark specks in the cut, and fog would brighten the air.
    QCOMPARE(shareBrighterThan(picture.copy(270, 170, 60, 60), 130), 1);
    QCOMPARE(shareBrighterThan(picture.copy(300 + qRound(21.5 * pixelsPerMm), 190, 6, 20), 110), 0);
    QCOMPARE_GT(shareBrighterThan(picture.copy(300 + qRound(18 * pixelsPerMm), 195, 3, 10), 40), 0.9);
}

void AfterVolume::moviesPlay() {
    if (movieFilters().size() == 1) QSKIP("ffmpeg is not installed");
    const Sandbox sandbox;
    QImage frame(67, 35, QImage::Format_RGB888);
    frame.fill(QColor(200, 90, 40));
    for (const char* name : {"-turn 1.mp4", "turn.webm"}) {
        Progress progress;
        writeMovie(QList<QImage>(5, frame), sandbox.path(name), progress);
        QProcess player;
        player.start("ffmpeg", {"-i", pathText(sandbox.path(name)), "-f", "rawvideo", "-pix_fmt", "rgb24", "-"});
        QVERIFY(player.waitForFinished(-1));
        const QByteArray pixels = player.readAllStandardOutput();
        QCOMPARE(pixels.size(), 5 * 66 * 34 * 3);
        QCOMPARE_LT(std::abs(static_cast<uchar>(pixels[3000]) - 200) + std::abs(static_cast<uchar>(pixels[3002]) - 40),
                    12);
    }
}

}  // namespace tomodesk::gui
