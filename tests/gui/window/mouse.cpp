#include "driver.hpp"
#include "gui/views/theme.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

/// The frames of a simulated scan without its job: 60 views of 48 x 40 pixels, with air at 50000.
std::filesystem::path bareFrames(const Sandbox& sandbox) {
    sandbox.scan("scan.json");
    return sandbox.path("scan-projections.mha");
}

std::string valueOf(Driver& user, std::string_view name) {
    return user.workbench.document().job().text(option(name));
}

QLabel& noteOn(Driver& user, const QString& option) {
    return user.find<QLabel>("note", &user.field(option));
}

bool hasMessage(Driver& user, Message::Level level, const QString& words) {
    return std::ranges::any_of(user.workbench.messages().all(),
                               [&](const Message& each) { return each.level == level && each.text.contains(words); });
}

}  // namespace

void Mouse::fromBareFramesToAVolume() {
    const Sandbox sandbox;
    const std::filesystem::path frames = bareFrames(sandbox);
    const Job truth = loadJob(sandbox.path("scan.json"));
    // A file dialog starts beside the latest file.
    QSettings().setValue("recent", QStringList{pathText(frames)});
    Driver user;
    user.click("Open scan or job…");
    user.answerByMouse("scan-projections.mha");

    user.step("Reconstruct");
    user.settle();
    QCOMPARE(user.find<QLabel>("guesses").text(), "Still guessed: beam.");
    user.step("Geometry");
    user.settle();
    QCOMPARE(noteOn(user, "beam").foregroundRole(), warningRole);
    user.choose("Beam", "cone");
    QVERIFY(user.find<QLineEdit>("Source to axis").text().isEmpty() && !user.workbench.obstacle().isEmpty());
    for (const char* name : {"source-axis", "source-detector", "pixel-size"})
        user.tap(name, qt(truth.text(option(name))));
    user.takeOffer("Angles", "Full turn:");
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, noteOn(user, "beam"));

    user.step("Correct");
    user.settle();
    QCOMPARE(user.workbench.scan()->resolved.settings.at(keys::flat).origin, Origin::found);
    user.takeOffer("Flat field", "The air");
    user.drag(Pane::projection, {-0.4, -0.4}, {3.4, 3.4});
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, noteOn(user, "flat"));

    user.click("Next: Reconstruct");
    user.settle();
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find<QLabel>("guesses"));
    user.click("Reconstruct", user.find<QLabel>("forecast").parentWidget());
    user.settle();
    user.click("Next: Inspect");
    user.step("Export");
    user.click("Export volume…");
    user.answerByMouse();

    Progress progress;
    const Volume exported = openVolume(sandbox.path("scan-projections-volume.mha"), progress);
    const Reconstruction expected = Runner().reconstruct(truth, progress);
    QCOMPARE(exported.grid.voxel.x, expected.grid.voxel.x);
    QCOMPARE(exported.values.values(), expected.volume.values());
}

void Mouse::keypad() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    const QUndoStack& history = user.workbench.document().history();
    user.tap("skip-views", "0,7-9");
    user.tap("crop-rows", "4:35");
    QCOMPARE(user.workbench.scan()->resolved.selection.shape(), (Shape{48, 32, 56}));

    // The first key replaces the value, and Erase edits it. Nothing changes before Set.
    user.step("Geometry");
    user.tap("pixel-size", "0.3703");
    QCOMPARE(user.workbench.scan()->resolved.circular->pixelWidth, 0.3703);
    user.openKeypad("pixel-size");
    QVERIFY(!user.find<QPushButton>("-", &user.popup()).isEnabled());
    user.click("Erase", &user.popup());
    user.tapKeys("9x0.5");
    QCOMPARE(valueOf(user, "pixel-size"), "0.3703");
    user.click("Set", &user.popup());
    QCOMPARE(valueOf(user, "pixel-size"), "0.3709x0.5");
    QCOMPARE(history.count(), 4);

    // A click beside it gives up, and a default that was only looked at stays one.
    user.step("Align");
    user.settle();
    user.openKeypad("tilt");
    user.tapKeys("5");
    user.click(user.popup(), {-20, -20});
    QVERIFY(QApplication::activePopupWidget() == nullptr);
    user.tap("tilt", "");
    QCOMPARE(history.count(), 4);

    user.tap("tilt", "-0.8");
    QCOMPARE(user.workbench.scan()->resolved.number(keys::tilt), -0.8);
    user.tap("tilt", "1.2.3");
    QVERIFY(user.find<QLabel>("problem", &user.field("tilt")).text().contains("1.2.3"));
    QVERIFY(valueOf(user, "tilt") == "-0.8" && !user.workbench.obstacle().isEmpty());

    user.step("Reconstruct");
    user.click("Advanced");
    user.tap("memory-limit", "1.5G");
    QCOMPARE(user.workbench.scan()->resolved.number(keys::memoryLimit), 1.5 * (1 << 30));
}

void Mouse::usualAngles() {
    const Sandbox sandbox;
    Driver user;
    user.open(bareFrames(sandbox));
    user.step("Geometry");
    user.settle();
    QCOMPARE(noteOn(user, "angles").text(), "60 views from 0° to 177°");
    const auto missOfLast = [&](double degrees) {
        return std::abs(user.workbench.scan()->resolved.circular->angles.back() - degrees);
    };
    for (const auto& [item, last] : QList<std::pair<QString, double>>{{"Full turn: 0° to 354°", 354},
                                                                      {"Full turn with both ends", 360},
                                                                      {"Half turn: 0° to 177°", 177},
                                                                      {"Half turn with both ends", 180}}) {
        user.takeOffer("Angles", item);
        QCOMPARE_LT(missOfLast(last), 1e-4);
    }
    user.choose("Reverse angles", "on");
    QCOMPARE(noteOn(user, "angles").text(), "60 views from 0° to -180°");

    user.click("Advanced");
    user.choose("Angle unit", "rad");
    user.takeOffer("Angles", "Full turn:");
    QCOMPARE_LT(missOfLast(-354), 1e-4);
}

void Mouse::air() {
    const Sandbox sandbox;
    Driver user;
    user.open(bareFrames(sandbox));
    user.step("Correct");
    user.settle();
    const ViewSettings before = user.workbench.panes().view();

    // A click, another tool, or a box beside the image leaves all as it was.
    user.takeOffer("Flat field", "The air");
    QCOMPARE(user.workbench.panes().view().panes(), QList{Pane::projection});
    user.drag(Pane::projection, {2, 2}, {2, 2});
    QVERIFY(user.workbench.panes().view() == before);
    user.takeOffer("Flat field", "The air");
    user.click("Crosshair");
    QVERIFY(user.workbench.panes().view() == before);
    user.takeOffer("Flat field", "The air");
    user.drag(Pane::projection, {-6, 2}, {-2, 6});
    QVERIFY(!user.window.isWindowModified() && hasMessage(user, Message::Level::warning, "no pixel"));

    user.takeOffer("Flat field", "The air");
    user.drag(Pane::projection, {-3, -0.4}, {3.4, 2.4});
    QCOMPARE(valueOf(user, "flat"), "50000");
    QVERIFY(hasMessage(user, Message::Level::note, "12 pixels of view 0") && user.workbench.panes().view() == before);
    QVERIFY(!hasMessage(user, Message::Level::warning, "all air"));

    user.takeOffer("Flat field", "The air");
    const double inSample = *user.workbench.panes().image(Pane::projection)->valueAt({24, 20});
    user.drag(Pane::projection, {23.55, 19.55}, {24.45, 20.45});
    QCOMPARE_LT(std::abs(user.workbench.scan()->resolved.number(keys::flat) - inSample), 1);
    QVERIFY(hasMessage(user, Message::Level::warning, "all air"));

    user.click("Choose for Patch of air");
    user.settle();
    user.drag(Pane::projection, {50, 3.4}, {44.6, -0.6});
    QCOMPARE(valueOf(user, "air-patch"), "45,0,47,3");
}

void Mouse::thinVolume() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    user.step("Reconstruct");
    user.tap("size", "60x60x2");
    QCOMPARE_GT(user.view(Pane::xy).height(), 2 * user.view(Pane::xz).height());
    QCOMPARE_GT(user.view(Pane::xz).pointToWidget().mapRect(user.workbench.panes().image(Pane::xz)->frame()).height(),
                30);
    // Stretching changes no measurement.
    user.click("Line");
    user.drag(Pane::xz, {0, -0.4}, {0, 0.4});
    QCOMPARE_LT(std::abs(user.workbench.panes().view().line->span.length() - 0.8), 0.05);
}

}  // namespace tomodesk::gui
