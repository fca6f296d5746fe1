#include "driver.hpp"
#include "engine/job/phantom.hpp"
#include "gui/model/display/sampling.hpp"
#include "gui/views/canvas.hpp"
#include "gui/views/plot.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

/// The relative L2 distance of a slice from the analytic phantom.
double errorOf(const Image& slice) {
    const std::vector<Ellipsoid> phantom = loadPhantom("shepp-logan");
    const std::vector<float> values = slice.values.values();
    double error = 0, norm = 0;
    for (Index at = 0; at < std::ssize(values); ++at) {
        const Vec3 position = slice.grid.position(
            Vector3<Index>{at % slice.grid.size.columns, at / slice.grid.size.columns, 0}.as<double>());
        double truth = 0;
        for (const Ellipsoid& each : phantom) {
            const Vec3 offset = position - each.center;
            const QPointF turned = QTransform().rotate(-each.turn).map(QPointF(offset.x, offset.y));
            if (std::hypot(turned.x() / each.radii.x, turned.y() / each.radii.y, offset.z / each.radii.z) <= 1)
                truth += each.attenuation;
        }
        error += std::pow(values[at] - truth, 2);
        norm += truth * truth;
    }
    return std::sqrt(error / norm);
}

double largestDifference(const Array& first, const Array& second) {
    require(first.shape() == second.shape(), "the arrays have one shape");
    double largest = 0;
    for (const float value : difference(first, second).values())
        largest = std::abs(value) <= largest ? largest : std::abs(value);
    return largest;
}

}  // namespace

void Walkthrough::fromSimulationToReopenedJob() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    const JobDocument& document = workbench.document();
    Runs& runs = workbench.runs();

    // A scan whose axis is 3 pixels off the middle.
    user.type("detector", "64 56");
    user.type("center-error", "3");
    user.click("Simulate a scan");
    user.settle();
    QCOMPARE(workbench.scan()->resolved.frames, (Shape{64, 56, 96}));
    QVERIFY(user.colourAt(Pane::projection, {2, 4}).lightness() >
            user.colourAt(Pane::projection, {36, 22}).lightness() + 80);

    // The slice follows the center, and one drag is one step of the history.
    user.step("Align");
    user.settle();
    QCOMPARE_LT(std::abs(workbench.scan()->resolved.number(keys::center) - 34.5), 0.05);
    user.turnDial("center", -30);
    QCOMPARE(document.job().text(keys::center), "31.5");
    QCOMPARE(workbench.document().history().count(), 1);
    user.settle();
    const double wrongError = errorOf(*workbench.panes().image(Pane::xy));
    const QImage wrongPicture = user.picture(user.view(Pane::xy));
    user.turnDial("center", 30);
    user.settle();
    QCOMPARE_LT(errorOf(*workbench.panes().image(Pane::xy)), 0.5 * wrongError);
    QVERIFY(user.picture(user.view(Pane::xy)) != wrongPicture);
    const double grey =
        255 * workbench.panes().window(Scale::slices).fractionOf(*workbench.panes().image(Pane::xy)->valueAt(inBrain));
    QCOMPARE_LT(std::abs(user.colourAt(Pane::xy, inBrain).lightness() - grey), 8);

    // A region: 0.375 mm voxels, with centers at odd multiples of half that.
    user.step("Reconstruct");
    user.settle();
    user.click("Drag a region");
    user.drag(Pane::xy, {-9.19, 11.44}, {9.94, -11.44});
    QCOMPARE(document.job().text(keys::size), "52x62x56");
    QCOMPARE(document.job().text(keys::volumeCenter), "0.375,0,0");
    QCOMPARE(runs.forecast()->diskBytes, 52 * 62 * 56 * 4);
    QVERIFY(user.find<QLabel>("forecast").text().contains("Memory"));

    // FDK gives what the live slices showed.
    const ImagePointer liveXy = workbench.panes().image(Pane::xy), liveXz = workbench.panes().image(Pane::xz);
    QVERIFY(!workbench.panes().shownResult());
    user.click("Reconstruct", user.find<QLabel>("forecast").parentWidget());
    user.settle();
    QCOMPARE(workbench.panes().shownResult()->volume.grid.size, (Shape{52, 62, 56}));
    QCOMPARE_LT(largestDifference(workbench.panes().image(Pane::xy)->values, liveXy->values), 1e-4);
    QCOMPARE_LT(largestDifference(workbench.panes().image(Pane::xz)->values, liveXz->values), 1e-4);
    QCOMPARE_GT(shareBrighterThan(user.picture(user.window.views().volumeCanvas()), 70), 0.04);

    // SIRT shows slices and residuals as they come, and a stop keeps them.
    user.choose("Algorithm", "sirt");
    user.type("iterations", "1000000");
    user.press(QKeySequence("Ctrl+R"));
    user.waitFor([&] { return runs.residuals().size() >= 3 && workbench.panes().shownResult(); }, "three iterations");
    QCOMPARE(workbench.panes().shownResult()->state, Result::State::running);
    QCOMPARE(static_cast<Plot&>(user.find<QWidget>("Plot")).curve().across, "iteration");
    user.click("Stop");
    user.settle();
    const ResultPointer stopped = workbench.panes().shownResult();
    QCOMPARE(stopped->state, Result::State::stopped);
    const Index done = std::ssize(stopped->residuals);
    QCOMPARE_LT(stopped->residuals.back(), stopped->residuals.front());

    // It goes on from there: first to the job's number of iterations, then for ten more.
    user.type("iterations", QString::number(done + 20));
    for (const Index total : {done + 20, done + 30}) {
        user.click("Go on");
        user.settle();
        QCOMPARE(workbench.panes().shownResult()->id, stopped->id);
        QCOMPARE(curveOf(workbench).points.size(), total);
        QCOMPARE(document.job().text(keys::iterations), std::to_string(total));
    }
    const ResultPointer result = workbench.panes().shownResult();
    QVERIFY(std::equal(stopped->residuals.begin(), stopped->residuals.end(), result->residuals.begin()));

    user.step("Inspect");
    user.settle();
    user.click("Box");
    user.drag(Pane::xy, inBrain - QPointF(0.7, 0.7), inBrain + QPointF(0.7, 0.7));
    user.click("Line");
    user.drag(Pane::xy, {-3, -4}, {3, 4});
    const QStringList words = user.find<QLabel>("measurements").text().simplified().split(' ');
    QCOMPARE_LT(std::abs(words[words.indexOf("Distance:") + 1].toDouble() - 10), 0.2);
    QCOMPARE_LT(std::abs(words[words.indexOf("Mean:") + 1].toDouble() - brain), 0.15 * brain);
    QCOMPARE(curveOf(workbench).across, "distance (mm)");

    user.step("Export");
    for (const auto& [button, name] : QList<std::pair<QString, QString>>{
             {"Export volume…", "volume"}, {"Export figure…", "picture"}, {"Save job", "job"}}) {
        user.click(button);
        user.answerWithPath(sandbox.path(name));
        user.settle();
    }
    Progress progress;
    const Volume exported = openVolume(sandbox.path("volume.mha"), progress);
    QCOMPARE(exported.values.values(), result->volume.values.values());
    QCOMPARE_LT(length(exported.grid.origin - result->volume.grid.origin), 1e-6);
    QCOMPARE_GT(shareBrighterThan(QImage(pathText(sandbox.path("picture.png"))), 40), 0.15);
    QVERIFY(!user.window.isWindowModified());

    // The copied command and the saved job give the same volume with no window.
    user.click("Copy as command line");
    const QString command = QGuiApplication::clipboard()->text() + " --overwrite";
    for (const QString& line : {command, QString("tomodesk reconstruct job.json --output volume.mha --overwrite")}) {
        std::filesystem::remove(sandbox.path("volume.mha"));
        QProcess shell;
        shell.setWorkingDirectory(pathText(sandbox.path("")));
        shell.start("sh", {"-c", "PATH=$0:$PATH; " + line, QCoreApplication::applicationDirPath()});
        QVERIFY2(shell.waitForFinished(-1) && shell.exitCode() == 0, shell.readAllStandardError());
        QCOMPARE_LT(largestDifference(openVolume(sandbox.path("volume.mha"), progress).values, result->volume.values),
                    1e-5);
    }

    const Job saved = document.job();
    user.open(sandbox.scan("other.json"));
    QVERIFY(document.job() != saved);
    user.step("Start");
    user.click("Open scan or job…");
    user.answerWithPath(sandbox.path("job.json"));
    user.settle();
    QVERIFY(document.job() == saved);
    user.step("Align");
    user.settle();
    QCOMPARE(user.find<QLineEdit>("Center of rotation").text(), "34.5");
    QCOMPARE(workbench.panes().image(Pane::xy)->values.values(), liveXy->values.values());
}

}  // namespace tomodesk::gui
