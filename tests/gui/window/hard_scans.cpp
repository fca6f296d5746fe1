#include <QLabel>
#include <QRandomGenerator>
#include <QSlider>
#include <QTest>

#include "driver.hpp"
#include "engine/io/text_file.hpp"
#include "gui/views/plot.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

Job sized(const char* detector, const char* views) {
    return Job().setText(keys::detector, detector).setText(keys::views, views);
}

/// Balls in a rod about the z axis, of which the scan's origin is at `-shift`.
std::vector<Ellipsoid> grains(double halfHeight, Vec3 shift = {}) {
    QRandomGenerator random(2);
    const auto within = [&](double reach) { return reach * (2 * random.generateDouble() - 1); };
    std::vector<Ellipsoid> parts;
    while (std::ssize(parts) < 4 * halfHeight)
        parts.push_back(ball(Vec3{within(5.5), within(5.5), within(halfHeight)} + shift, 1.4 + within(0.5), 0.03));
    return parts;
}

/// The root mean square of a slice's difference from `other`, over the latter's pixels.
double distance(const Image& slice, const Image& other) {
    const QTransform toPoint = other.indexToPoint();
    const Shape size = other.grid.size;
    double squares = 0;
    for (Index row = 0; row < size.rows; ++row)
        for (Index column = 0; column < size.columns; ++column) {
            const QPointF point = toPoint.map(QPointF(column, row));
            squares += std::pow(slice.valueAt(point).value() - other.valueAt(point).value(), 2);
        }
    return std::sqrt(squares / size.count());
}

double deviationIn(const Image& slice, QPointF middle, double reach) {
    return statisticsIn(slice, {middle - QPointF(reach, reach), middle + QPointF(reach, reach)}).deviation;
}

bool reportSays(Driver& user, const QString& words) {
    return std::ranges::any_of(user.find<QWidget>("health").findChildren<QLabel*>(),
                               [&](const QLabel* label) { return label->text().contains(words); });
}

}  // namespace

void HardScans::slabFollowsTheStrength() {
    const Sandbox sandbox;
    Progress progress;
    simulateScan(sized("144x12", "36").setText(keys::noise, "1"), sandbox.path("scan.json"), progress);
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.path("scan.json"));
    QVERIFY(reportSays(user, "takes about"));
    user.click("Use MBIR");
    user.settle();
    QVERIFY(!reportSays(user, "takes about"));

    user.step("Reconstruct");
    user.settle();
    const ImagePointer usual = workbench.panes().image(Pane::slab), fbp = workbench.panes().image(Pane::besideSlab);
    QVERIFY(usual->grid == fbp->grid && usual->grid.size == (Shape{128, 128, 1}));
    QCOMPARE_LT(distance(*workbench.panes().image(Pane::xy), *fbp), 1e-5);
    QCOMPARE_LT(deviationIn(*usual, inBrain, 1), 0.4 * deviationIn(*fbp, inBrain, 1));
    user.turnDial("strength", -80);
    QCOMPARE(workbench.document().job().text(keys::strength), "0.2");
    const ImagePointer sharp = workbench.panes().image(Pane::slab);
    QCOMPARE_GT(deviationIn(*sharp, inBrain, 1), 1.5 * deviationIn(*usual, inBrain, 1));
    user.press(QKeySequence("Ctrl+Z"));

    // The run gives what the slab showed, stops by itself, and can still go on.
    user.reconstruct();
    QCOMPARE_LT(distance(*workbench.panes().image(Pane::xy), *usual),
                0.15 * distance(*workbench.panes().image(Pane::xy), *fbp));
    const std::size_t passes = workbench.panes().shownResult()->residuals.size();
    QCOMPARE_LT(passes, 100U);
    user.click("Go on");
    user.settle();
    QCOMPARE(workbench.panes().shownResult()->residuals.size(), passes + 10);
}

void HardScans::timeSlider() {
    const Sandbox sandbox;
    sandbox.scanOf("scan.json", sized("48x40", "180").setText(keys::angles, "0:6"), [](Index view) {
        return std::vector{ball({1, 0, 0}, 7, view < 60 ? 0.03 : view < 120 ? 0.02 : 0.01)};
    });
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.path("scan.json"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find<QSlider>("Time"));
    user.click("Advanced");
    user.type("views-per-volume", "60");
    user.step("Reconstruct");
    user.settle();
    const Interval window = workbench.panes().window(Scale::slices);
    auto& slider = user.find<QSlider>("Time");
    QCOMPARE(slider.maximum(), 2);
    const auto expectAfter = [&](Qt::Key key, double value) {
        QTest::keyClick(&slider, key);
        user.settle();
        QCOMPARE_LT(std::abs(user.colourAt(Pane::xy, {3, 2}).lightness() - 255 * window.fractionOf(value)), 10);
    };
    expectAfter(Qt::Key_Right, 0.02);
    expectAfter(Qt::Key_Right, 0.01);

    user.click("Reconstruct all times");
    user.settle();
    QCOMPARE(workbench.runs().results().size(), 3);
    expectAfter(Qt::Key_Left, 0.02);
    QVERIFY(workbench.panes().shownResult()->name.contains("time 1"));
}

void HardScans::twoHeightsAsOne() {
    const Sandbox sandbox;
    const auto scanAt = [&](const QString& name, double height) {
        return sandbox.scanOf(name, sized("48x40", "60"), [=](Index) { return grains(20, {0, 0, -height}); });
    };
    const Job lower = scanAt("a.json", -5), upper = scanAt("b.json", 6);
    Driver user;
    Workbench& workbench = user.workbench;
    // The scanner's preset gives both their geometry.
    user.open(sandbox.path("a.json"));
    workbench.presets().save("Bench");
    user.settle();
    user.drop(QList{lower.scan(), upper.scan()});
    user.click("Join into one volume", QApplication::activeModalWidget());
    user.settle();
    QCOMPARE(workbench.obstacle(), "");
    QCOMPARE_LT(std::abs(workbench.scan()->resolved.parts.at(1).place.shift.z - 11), 0.15);

    // Beyond the first scan's top, the live slice shows the grains that are there.
    user.step("Reconstruct");
    const std::vector<Ellipsoid> parts = grains(20, {0, 0, 5});
    const Vec3 grain =
        std::ranges::min(parts, {}, [](const Ellipsoid& each) { return std::abs(each.center.z - 16); }).center;
    workbench.panes().setView(&ViewSettings::crosshair, grain);
    user.settle();
    const ImagePointer live = workbench.panes().image(Pane::xy);
    QCOMPARE_GT(live->grid.origin.z, 14);
    QCOMPARE_GT(*live->valueAt({grain.x, grain.y}), 0.025);
    user.reconstruct();
    QCOMPARE_LT(distance(*workbench.panes().image(Pane::xy), *live), 1e-4);
}

void HardScans::motionIsPlottedComparedAndExported() {
    const Sandbox sandbox;
    // Up and down by a pixel, five times in the turn.
    const auto rise = [](double view) { return 0.5 * std::sin(2 * std::numbers::pi * view / 12); };
    sandbox.scanOf("still.json", sized("48x40", "60"), [](Index) { return grains(6); });
    sandbox.scanOf("moving.json", sized("48x40", "60"), [&](Index view) { return grains(6, {0, 0, rise(view)}); });
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.path("still.json"));
    user.step("Align");
    user.settle();
    const ImagePointer still = workbench.panes().image(Pane::xy);
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.click("Export motion…"));

    user.open(sandbox.path("moving.json"));
    user.step("Align");
    user.settle();
    user.choose("Correct motion", "Automatic");
    const QList<QPointF> down = curveOf(workbench).second;
    QCOMPARE(down.size(), 60);
    for (const QPointF point : down) QCOMPARE_LT(std::abs(point.y() - 2 * rise(point.x())), 0.3);
    user.click("Before and after");
    user.settle();
    QCOMPARE_LT(distance(*workbench.panes().image(Pane::xy), *still),
                0.6 * distance(*workbench.panes().image(Pane::reference), *still));

    user.click("Export motion…");
    user.answerWithPath(sandbox.path("shifts"));
    user.settle();
    const QStringList lines = QString::fromStdString(readTextFile(sandbox.path("shifts.csv"))).trimmed().split('\n');
    QCOMPARE(lines.size(), 61);
    QCOMPARE_LT(std::abs(lines[4].split(',')[2].toDouble() - down[3].y()), 1e-3);
}

void HardScans::foundGeometryGoesIntoAPreset() {
    const Sandbox sandbox;
    const Job settings = sized("64x64", "72")
                             .setText(keys::sourceAxis, "40")
                             .setText(keys::sourceDetector, "80")
                             .setText(keys::slant, "4");
    Job job = sandbox.scanOf("scan.json", settings, [](Index) { return grains(6); });
    saveJob(job.unset(keys::slant), sandbox.path("scan.json"));
    Driver user;
    user.open(sandbox.path("scan.json"));
    user.step("Align");
    user.settle();
    user.click("Find the whole geometry");
    user.settle();
    QVERIFY2(user.find<QLabel>("found").text().contains(QRegularExpression("Slant: .* ± ")),
             qPrintable(user.find<QLabel>("found").text()));
    user.workbench.presets().save("Bench");
    user.settle();
    QCOMPARE_LT(std::abs(loadJob(pathFrom(presetFolder() + "/Bench.json")).number(keys::slant) - 4), 0.7);
}

void HardScans::metalBeforeAndAfter() {
    const Sandbox sandbox;
    const Job job = sandbox.scanOf("scan.json", sized("96x24", "96"), [](Index) {
        return std::vector<Ellipsoid>{
            {{}, {9, 9, 50}, 0, 0.02}, {{-4, 0, 0}, {1, 1, 50}, 0, 2}, {{4, 0, 0}, {1, 1, 50}, 0, 2}};
    });
    // Scatter, which takes over in the metal's shadow.
    Progress progress;
    const Volume stack = openVolume(job.scan(), progress);
    const Array frames = loadArray(stack.values, progress);
    for (float& value : std::span(frames.block().data, frames.shape().count())) value = 0.98f * value + 1000;
    writeVolume(job.scan(), frames, stack.grid, true, progress);
    Driver user;
    const Panes& panes = user.workbench.panes();
    user.open(sandbox.path("scan.json"));
    QVERIFY(reportSays(user, "metal"));
    user.step("Correct");
    user.settle();
    user.choose("Reduce metal artifacts", "Automatic");
    QCOMPARE_LT(deviationIn(*panes.image(Pane::xy), {}, 2), 0.4 * deviationIn(*panes.image(Pane::reference), {}, 2));
    QCOMPARE_GT(*panes.image(Pane::xy)->valueAt({4, 0}), 0.5);
}

}  // namespace tomodesk::gui
