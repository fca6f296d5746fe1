#include <numbers>

#include "driver.hpp"
#include "engine/io/atomic_file.hpp"
#include "gui/views/plot.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

constexpr double ballRadius = 9;
constexpr Vec3 largePore{3, -2, 0}, smallPore{-3, 3, 4};

double ballVolume(double radius) {
    return 4 * std::numbers::pi / 3 * std::pow(radius, 3);
}

/// Bare frames of a ball with two pores, of which the smaller has a radius of 1.5 mm.
void scanPart(const Sandbox& sandbox, const std::filesystem::path& file, double attenuation, double poreRadius) {
    const Job job =
        sandbox.scanOf("like.json", Job().setText(keys::detector, "64x64").setText(keys::views, "72"), [&](Index) {
            return std::vector{ball({}, ballRadius, attenuation), ball(largePore, poreRadius, -attenuation),
                               ball(smallPore, 1.5, -attenuation)};
        });
    std::filesystem::copy_file(job.scan(), file);
}

QByteArray bytesOf(const std::filesystem::path& path) {
    QFile file(path);
    require(file.open(QIODevice::ReadOnly), "the file was written");
    return file.readAll();
}

double volumeInStl(const QByteArray& bytes) {
    double sum = 0;
    for (qsizetype at = 84; at + 50 <= bytes.size(); at += 50) {
        std::array<Vec3f, 4> facet;
        std::memcpy(facet.data(), bytes.constData() + at, sizeof facet);
        sum += dot(facet[1], cross(facet[2], facet[3])) / 6;
    }
    return sum;
}

void exportAs(Driver& user, const QString& button, const std::filesystem::path& file) {
    user.click(button);
    user.answerWithPath(file);
    user.settle();
    QCOMPARE(user.workbench.messages().alert(), "");
}

}  // namespace

void Day::fromThreeScansToPoresASurfaceAndAFigure() {
    const Sandbox sandbox;
    std::filesystem::create_directory(sandbox.path("day"));
    scanPart(sandbox, sandbox.path("day/part-1.mha"), 0.02, 2);
    scanPart(sandbox, sandbox.path("day/part-2.mha"), 0.04, 2.5);
    scanPart(sandbox, sandbox.path("day/part-10.mha"), 0.04, 3);
    const Job truth = loadJob(sandbox.path("like.json"));
    {
        Driver user;
        user.open(sandbox.path("day/part-1.mha"));
        user.step("Geometry");
        user.choose("Beam", "Cone");
        for (const Option* each : std::initializer_list<const Option*>{&keys::sourceAxis, &keys::sourceDetector})
            user.type(qt(each->name), qt(truth.text(*each)));
        user.type("angles", "0:5");
        user.click("Save as preset…");
        auto* dialog = qobject_cast<QInputDialog*>(QApplication::activeModalWidget());
        dialog->setTextValue("Bench <b>");
        dialog->accept();
        user.settle();
    }

    // In a new window, the folder takes the preset.
    Driver user;
    Workbench& workbench = user.workbench;
    user.step("Queue");
    user.click("Add a folder of scans…");
    user.answerWithPath(sandbox.path("day"));
    user.settle();
    QCOMPARE(user.find<QComboBox>("Scanner preset").currentText(), "Bench <b>");
    user.click("A summary of all scans' porosity");
    user.click("Run the queue");
    user.settle();
    QCOMPARE(workbench.messages().alert(), "");
    auto& scans = user.find<QListWidget>("scans");
    QCOMPARE(scans.item(2)->text(), "part-10.mha");
    const QImage cards = user.picture(*scans.viewport());
    for (int row = 0; row < 3; ++row) {
        // One gray scale: the first part is half as dense, and so half as bright.
        const double gray = 255 * workbench.queue().window().fractionOf(row == 0 ? 0.02 : 0.04);
        QCOMPARE_LT(
            std::abs(cards.pixelColor(scans.visualItemRect(scans.item(row)).topLeft() + QPoint(50, 72)).lightness() -
                     gray),
            12);
        QVERIFY(workbench.queue().entries()[row].note.contains("2 closed pores"));
    }
    QCOMPARE(bytesOf(sandbox.path("day/volumes/summary.csv")).count('\n'), 4);

    user.click(*scans.viewport(), scans.visualItemRect(scans.item(1)).center());
    user.click("Open the volume");
    user.settle();
    QCOMPARE(workbench.panes().shownResult()->unit, "/mm");
    user.step("Analyze");
    user.settle();
    const double pores = ballVolume(2.5) + ballVolume(1.5), porosity = 100 * pores / ballVolume(ballRadius);
    QCOMPARE_LT(std::abs(user.find<QLabel>("headline").text().remove("Porosity").remove('%').toDouble() - porosity),
                0.06 * porosity);
    auto& table = user.find<QTableView>("features");
    const auto cell = [&](int row, int column) { return table.model()->index(row, column); };
    QCOMPARE(table.model()->rowCount(), 2);
    QCOMPARE_LT(std::abs(cell(0, 1).data().toDouble() - 5), 0.12);
    user.click(*table.horizontalHeader()->viewport(), {table.columnViewportPosition(1) + 20, 8});
    QCOMPARE_LT(std::abs(cell(0, 1).data().toDouble() - 3), 0.12);
    user.click(*table.viewport(), table.visualRect(cell(0, 1)).center());
    user.settle();
    QCOMPARE_LT(length(workbench.panes().crosshair() - smallPore), 0.4);
    QCOMPARE_GT(user.colourAt(Pane::xy, {-2.4, 3.6}).hsvSaturation(), 120);
    QCOMPARE_LT(user.colourAt(Pane::xy, {2, -2}).hsvSaturation(), 10);
    double counted = 0;
    for (const QPointF bar : curveOf(workbench).points) counted += bar.y();
    QCOMPARE(counted, 2);
    exportAs(user, "Export table…", sandbox.path("pores"));
    QCOMPARE(bytesOf(sandbox.path("pores.csv")).count('\n'), 3);

    user.step("Export");
    exportAs(user, "Export surface…", sandbox.path("part"));
    QCOMPARE_LT(std::abs(volumeInStl(bytesOf(sandbox.path("part.stl"))) / (ballVolume(ballRadius) - pores) - 1), 0.015);
    exportAs(user, "Export report…", sandbox.path("report"));
    QVERIFY(bytesOf(sandbox.path("report.pdf")).startsWith("%PDF"));

    // The figure's slice fills the 900 pixels of its height with 24 mm, and the color bars take 128 at the right.
    user.click("Fit");
    user.choose("Figure of", "XY");
    user.find<QSpinBox>("Figure width").setValue(1200);
    user.find<QSpinBox>("Figure height").setValue(900);
    exportAs(user, "Export figure…", sandbox.path("figure"));
    const QImage figure(pathText(sandbox.path("figure.png")));
    QCOMPARE(figure.size(), QSize(1200, 900));
    const auto colourAt = [&](double x, double y) {
        return figure.pixelColor(qRound(536 + 37.5 * x), qRound(450 - 37.5 * y));
    };
    QCOMPARE_GT(colourAt(-3, 3).hsvSaturation(), 120);
    QCOMPARE_LT(std::abs(colourAt(3, -3).lightness() - 255 * workbench.panes().window(Scale::slices).fractionOf(0.04)),
                12);
    // The crosshair runs through here on screen.
    QCOMPARE(colourAt(2, workbench.panes().crosshair().y).hsvSaturation(), 0);
    QCOMPARE_LT(std::abs(shareBrighterThan(figure.copy(0, 889, 1072, 1), 150) * 1072 - 5 * 37.5), 5);
    QCOMPARE_GT(figure.pixelColor(1092, 90).lightness(), figure.pixelColor(1092, 420).lightness() + 200);
}

void Day::aBadScanDoesNotStopTheQueue() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("first.json"));
    writeFile(sandbox.path("broken.mha"), "no image", true);
    user.drop(QList{sandbox.path("broken.mha"), loadJob(sandbox.scan("second.json", "beads")).scan()});
    user.click("Queue each", QApplication::activeModalWidget());
    user.settle();
    user.click("Run the queue");
    user.settle();
    const QList<ScanQueue::Entry> entries = user.workbench.queue().entries();
    QVERIFY(entries[0].state == ScanQueue::Entry::State::failed && entries[0].note.contains("broken.mha"));
    QVERIFY(user.find<QLabel>("alert").text().contains("1 failed"));
    Progress progress;
    const std::vector<float> written = openVolume(entries[1].volume, progress).values.values(),
                             right =
                                 Runner().reconstruct(loadJob(sandbox.path("second.json")), progress).volume.values();
    for (size_t at = 0; at < right.size(); ++at) QCOMPARE_LT(std::abs(written.at(at) - right[at]), 1e-5);
}

void Day::theWorkspaceReopensAfterAMove() {
    const Sandbox sandbox;
    std::filesystem::create_directory(sandbox.path("here"));
    std::vector<float> values;
    QString length;
    {
        Driver user;
        user.open(sandbox.scan("here/scan.json", "beads"));
        user.reconstruct();
        user.step("Measure");
        user.settle();
        user.click("Line");
        user.drag(Pane::xz, {-5, -5}, {1, 3});
        length = user.workbench.measurements().all().at(0).valueText();
        values = user.workbench.panes().shownResult()->volume.values.values();
        auto& tree = user.find<QTreeWidget>("data");
        tree.currentItem()->setText(0, "=<i>mine");
        user.settle();
        user.step("Export");
        exportAs(user, "Export measurements…", sandbox.path("lengths"));
        QVERIFY(bytesOf(sandbox.path("lengths.csv")).contains(R"("Line 1","line",)"));
        exportAs(user, "Save workspace…", sandbox.path("here/work"));
        QVERIFY(user.window.close());
    }
    std::filesystem::rename(sandbox.path("here"), sandbox.path("there"));
    Driver user;
    user.open(sandbox.path("there/work.tomodesk"));
    QCOMPARE(user.workbench.messages().alert(), "");
    QVERIFY(user.workbench.document().job() == loadJob(sandbox.path("there/scan.json")));
    QCOMPARE(user.workbench.panes().shownResult()->volume.values.values(), values);
    QCOMPARE(user.find<QTreeWidget>("data").currentItem()->text(0), "=<i>mine");
    QCOMPARE(user.find<QTreeWidget>("kept").topLevelItem(0)->text(1), length);
}

void Day::theWorkspaceKeepsAVolumeWhoseFileWasReplaced() {
    const Sandbox sandbox;
    Driver user;
    user.openVolumeOf(sandbox.path("volume.mha"), {8, 8, 8}, [](Vec3 at) { return at.x; });
    const Volume opened = user.workbench.panes().shownResult()->volume;
    user.step("Export");
    exportAs(user, "Save workspace…", sandbox.path("first"));
    QVERIFY(std::filesystem::is_empty(sandbox.path("first.tomodesk-files")));

    Progress progress;
    writeVolume(sandbox.path("volume.mha"), Array::zeros(opened.grid.size), opened.grid, true, progress);
    exportAs(user, "Save workspace…", sandbox.path("second"));
    user.open(sandbox.path("second.tomodesk"));
    QCOMPARE_NE(user.workbench.panes().shownResult()->volume.files, opened.files);
    QCOMPARE(user.workbench.panes().shownResult()->volume.values.values(), opened.values.values());
}

void Day::helpOpensTheManual() {
    const Sandbox sandbox;
    Driver user;
    user.press(QKeySequence("F1"));
    QVERIFY(user.find<QTextBrowser>("manual").toPlainText().startsWith("The application"));
}

}  // namespace tomodesk::gui
