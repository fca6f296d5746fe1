#include "driver.hpp"
#include "gui/views/canvas.hpp"
#include "gui/views/handles.hpp"
#include "gui/views/movie.hpp"
#include "gui/views/scanner_view.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

double meanSize(const Image& image) {
    double sum = 0;
    for (const float value : image.values.values()) sum += std::abs(value);
    return sum / image.values.shape().count();
}

}  // namespace

void Views::imagesAndGeometry() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.scan("scan.json"));
    user.wheel(user.view(Pane::projection), 7);
    user.drag(Pane::projection, {10, 12}, {10, 12});
    const float raw = *workbench.panes().image(Pane::projection)->valueAt({20, 12});
    QCOMPARE(*workbench.panes().image(Pane::sinogram)->valueAt({20, 7}), raw);
    user.choose("Values", "Corrected");
    QCOMPARE_LT(std::abs(*workbench.panes().image(Pane::projection)->valueAt({20, 12}) + std::log(raw / 50000)), 1e-5);

    user.click("Skip this view");
    user.click("Drag a crop");
    user.settle();
    user.drag(Pane::projection, {4, 6}, {43, 33});
    user.type("bin", "2");
    QCOMPARE(workbench.scan()->resolved.selection.shape(), (Shape{20, 14, 59}));

    user.step("Geometry");
    user.settle();
    QCOMPARE(user.find<QToolButton>("origin", &user.field("source-axis")).text(), "typed ×");
    user.click("origin", &user.field("pixel-size"));
    user.settle();
    QCOMPARE(user.find<QToolButton>("origin", &user.field("pixel-size")).text(), "file");
    const QImage scanner = user.picture(user.window.views().scannerView());
    const ImagePointer slice = workbench.panes().image(Pane::xy);
    user.turnDial("source-axis", 100);
    QCOMPARE(workbench.document().job().text(keys::sourceAxis), "120");
    QVERIFY(user.picture(user.window.views().scannerView()) != scanner);
    QCOMPARE(workbench.panes().image(Pane::xy)->grid.voxel.x, 1.2 * slice->grid.voxel.x);

    // The axis is drawn where the job has it, and can be dragged there.
    user.drag(Pane::projection, {23.5, 15}, {26.5, 15});
    const double center = workbench.scan()->resolved.number(keys::center);
    QCOMPARE_LT(std::abs(center - 26.5), 0.25);
    const QColor onAxis = user.colourAt(Pane::projection, {center, 4.3});
    QCOMPARE_GT(onAxis.red(), onAxis.blue() + 100);
    user.drag(Pane::projection, {center, 4.3}, {center + 1.5, 4.3});
    QCOMPARE_LT(std::abs(workbench.scan()->resolved.number(keys::tilt) - qRadiansToDegrees(std::atan(1.5 / 15.2))),
                0.8);
}

void Views::sweepAndBeforeAndAfter() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.scan("scan.json"));
    user.step("Align");
    user.settle();
    const ImagePointer right = workbench.panes().image(Pane::xy);
    const auto distanceFromRight = [&](Pane pane) {
        return meanSize(Image::pixels(difference(workbench.panes().image(pane)->values, right->values)));
    };
    const auto colourInOverlay = [&] { return user.colourAt(Pane::opposite, {8.6, 20}).hsvSaturation(); };
    const auto mismatch = [&] {
        const Array& both = workbench.panes().image(Pane::opposite)->values;
        return meanSize(Image::pixels(difference(both.planes({0, 1}), both.planes({1, 2}))));
    };
    const double matched = mismatch();
    user.type("center", "26.5");
    QCOMPARE_GT(mismatch(), 5 * matched);
    QCOMPARE_GT(colourInOverlay(), 150);

    user.click("Sweep around the center");
    user.settle();
    for (int each = 0; each < 3; ++each) user.click("Lower");
    QCOMPARE_LT(distanceFromRight(Pane::candidate), 1e-6);
    user.click("Take this center");
    user.settle();
    QCOMPARE(workbench.document().job().text(keys::center), "23.5");

    user.step("Correct");
    user.settle();
    QVERIFY(!workbench.panes().image(Pane::difference));
    user.type("dark", "10000");
    QCOMPARE_LT(distanceFromRight(Pane::reference), 1e-6);
    QCOMPARE_GT(*workbench.panes().image(Pane::difference)->valueAt(inBrain), 0.2 * brain);
    user.click("Back to “before”");
    user.settle();
    QVERIFY(!workbench.document().job().has(keys::dark));
}

void Views::healthSearchAndCorrections() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    const std::filesystem::path job = sandbox.scan("scan.json"), frames = sandbox.path("scan-projections.mha");
    Progress progress;
    const Volume clean = openVolume(frames, progress);
    const Array spoilt = loadArray(clean.values, progress);
    for (Index line = 0; line < 60 * 40; ++line) spoilt.block().data[line * 48 + 30] *= 0.9f;
    std::fill_n(spoilt.block().row(7, 0), 48 * 40, 1);
    std::copy_n(spoilt.block().row(20, 0), 48 * 40, spoilt.block().row(21, 0));
    writeVolume(frames, spoilt, clean.grid, true, progress);

    user.open(job);
    user.step("Scan");
    user.waitFor([&] { return workbench.health().report() != nullptr; }, "the health report");
    user.settle();
    user.click("Show view 7");
    QCOMPARE(workbench.panes().frameIndex(), 7);
    QCOMPARE(workbench.scan()->settled.text(keys::skipViews), "7,21");
    QVERIFY(!workbench.document().modified());
    workbench.document().setText(keys::skipViews, "7,21");

    user.step("Correct");
    user.settle();
    user.choose("Remove rings", "auto");
    user.settle();
    const Image& change = *workbench.panes().image(Pane::difference);
    QCOMPARE_GT(std::abs(*change.valueAt({3.25, 0.1})), 0.1 * brain);
    QCOMPARE_GT(std::abs(*change.valueAt({3.25, 0.1})), 5 * std::abs(*change.valueAt(inBrain)));

    user.step("Align");
    user.type("center", "27");
    user.settle();
    user.click("Take what the data show");
    user.settle();
    QVERIFY(!workbench.document().job().has(keys::center) && workbench.scan()->resolved.findings.empty());
    user.type("center", "27");
    user.type("tilt", "0.3");
    user.click("Find the axis");
    user.settle();
    QCOMPARE(workbench.scan()->resolved.number(keys::tilt), 0);
    QVERIFY(user.find<QLabel>("found").text().contains("Tilt: 0 ±"));
    QCOMPARE_LT(std::abs(workbench.scan()->resolved.number(keys::center) - 23.5), 0.3);
}

void Views::volumesBeyondTheMemoryLimit() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    saveJob(loadJob(sandbox.scan("scan.json")).setText(keys::memoryLimit, "400K").setText(keys::device, "cpu"),
            sandbox.path("scan.json"));
    user.open(sandbox.path("scan.json"));
    user.step("Reconstruct");
    user.settle();
    QVERIFY(workbench.runs().forecast()->scratchBytes > 0);
    const double live = *workbench.panes().image(Pane::xy)->valueAt(inBrain);
    user.reconstruct();
    user.step("Inspect");
    user.settle();
    QVERIFY(!workbench.panes().shownResult()->volume.values.inHostMemory() &&
            workbench.panes().shownResult()->renderable());
    QCOMPARE_LT(std::abs(*workbench.panes().image(Pane::xy)->valueAt(inBrain) - live), 1e-5);

    user.step("Export");
    user.choose("Store as", "16-bit");
    user.press(QKeySequence("Ctrl+E"));
    user.answerWithPath(sandbox.path("volume.mha"));
    user.settle();
    QCOMPARE_LT(file_size(sandbox.path("volume.mha")), 48 * 48 * 40 * 3);
    workbench.document().setText(keys::memoryLimit, "300K");
    workbench.files().openVolume(sandbox.path("volume.mha"));
    user.settle();
    QVERIFY(!workbench.panes().shownResult()->scan && !workbench.panes().shownResult()->volume.values.inHostMemory());
    QCOMPARE_LT(std::abs(*workbench.panes().image(Pane::xy)->valueAt(inBrain) - live), 1e-4);
}

void Views::slicesOfAVolumeWithNoScan() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    const auto ramp = [](Vec3 at) { return at.x + 2 * at.y + 4 * at.z; };
    user.openVolumeOf(sandbox.path("volume.mha"), {21, 31, 15}, ramp);
    QVERIFY(!workbench.scan());

    // The crosshair links the planes, and each pixel on screen has its voxel's value.
    user.drag(Pane::xy, {4, -6}, {4, -6});
    user.wheel(user.view(Pane::xy), 2);
    QCOMPARE(workbench.panes().crosshair(), (Vec3{4, -6, 2}));
    const auto expectGrey = [&](Pane pane, QPointF point, Vec3 position) {
        const double wanted =
            255 * std::clamp(workbench.panes().window(Scale::slices).fractionOf(ramp(position)), 0.0, 1.0);
        QCOMPARE_LT(std::abs(user.colourAt(pane, point).lightness() - wanted), 4);
    };
    expectGrey(Pane::xy, {-7, 9}, {-7, 9, 2});
    expectGrey(Pane::xz, {-7, -4}, {-7, -6, -4});
    expectGrey(Pane::yz, {9, 5}, {4, 9, 5});
    user.hover(user.view(Pane::xz), user.view(Pane::xz).pointToWidget().map(QPointF(-7, -4)).toPoint());
    QVERIFY2(user.view(Pane::xz).readout().endsWith(":  -35"), qPrintable(user.view(Pane::xz).readout()));

    const double scale = user.view(Pane::xy).pointToWidget().m11();
    user.wheel(user.view(Pane::xy), 2, Qt::ControlModifier);
    QCOMPARE(user.view(Pane::xy).pointToWidget().m11(), scale * 1.25 * 1.25);
    const QPointF target = user.view(Pane::xy).pointToWidget().map(QPointF(3, 2));
    user.drag(Pane::xy, {0, 0}, {3, 2}, Qt::MiddleButton);
    QCOMPARE_LT((user.view(Pane::xy).pointToWidget().map(QPointF(0, 0)) - target).manhattanLength(), 2);
    const Interval automatic = workbench.panes().window(Scale::slices);
    user.drag(Pane::xy, {0, 0}, {-4, 0}, Qt::RightButton);
    QCOMPARE_LT(workbench.panes().window(Scale::slices).width(), 0.9 * automatic.width());
    auto& histogram = static_cast<IntervalEditor&>(user.find<QWidget>("Histogram"));
    user.drag(histogram, {qRound(histogram.xOf(workbench.panes().window(Scale::slices).low)), 20},
              {qRound(histogram.xOf(-10)), 20});
    QCOMPARE_LT(std::abs(workbench.panes().window(Scale::slices).low + 10), 1.5);
    expectGrey(Pane::xy, {-3, 2}, {-3, 2, 2});
    user.choose("Color map", "Viridis");
    QCOMPARE(user.colourAt(Pane::xz, {-7, -4}), QColor(0x440154));

    user.choose("Views", "Oblique");
    const ImagePointer oblique = workbench.panes().image(Pane::oblique);
    const Vec3 position = oblique->grid.position({8, 14, 0});
    QCOMPARE_LT(std::abs((position.z - 2) - (position.y + 6)), 1e-9);
    QCOMPARE_LT(std::abs(*oblique->valueAt(oblique->pointOf(position)) - ramp(position)), 1e-3);
}

void Views::renderingModes() {
    const Sandbox sandbox;
    Driver user;
    user.openVolumeOf(sandbox.path("volume.mha"), {20, 20, 20},
                      [](Vec3 at) { return std::max(0.0, 1 - length(at) / 10); });
    VolumeCanvas& canvas = user.window.views().volumeCanvas();
    const auto covered = [&] {
        const QImage picture = user.picture(canvas);
        return shareBrighterThan(picture.copy(picture.rect().adjusted(picture.width() / 5, 0, 0, 0)), 110);
    };
    user.choose("Preset", "Translucent");
    const double translucent = covered();
    user.choose("Preset", "Dense parts");
    const double dense = covered();
    QVERIFY(dense > 0.002 && dense < translucent);
    auto& transfer = static_cast<TransferEditor&>(user.find<QWidget>("Transfer function"));
    const QPoint first = transfer.positionOf(user.workbench.panes().view().rendering.transfer[0]).toPoint();
    user.drag(transfer, first, first - QPoint(transfer.width() / 3, 0));
    QCOMPARE_LT(user.workbench.panes().view().rendering.transfer[0].at, 0.25);
    QVERIFY(covered() != dense);
    user.choose("Render", "Maximum");
    QCOMPARE_GT(covered(), 0.01);
    user.choose("Render", "Isosurface");
    const double whole = covered();
    QCOMPARE_GT(whole, 0.02);
    auto& clip = static_cast<IntervalEditor&>(user.find<QWidget>("Clip in z"));
    user.drag(clip, {qRound(clip.xOf(1)), 10}, {qRound(clip.xOf(0.35)), 10});
    QCOMPARE_LT(covered(), 0.8 * whole);

    user.step("Export");
    user.click("Export movie of a turn…");
    user.answerWithPath(sandbox.path("turn.ogv"));
    user.waitFor(
        [&] {
            return std::filesystem::exists(sandbox.path("turn.ogv")) || !user.workbench.messages().alert().isEmpty();
        },
        "the movie");
    QFile movie(sandbox.path("turn.ogv"));
    QVERIFY(movie.open(QIODevice::ReadOnly) && movie.size() > 10'000 && movie.read(4) == "OggS");
}

void Views::movieHasEvenSides() {
    const Sandbox sandbox;
    QImage frame(35, 19, QImage::Format_RGB888);
    frame.fill(Qt::gray);
    QFile movie(sandbox.path("odd.ogv"));
    Progress progress;
    writeMovie({frame, frame}, sandbox.path("odd.ogv"), progress);
    QVERIFY(movie.open(QIODevice::ReadOnly));
    // Theora's first header has the picture's width and height, in 24 bits each, 13 bytes on from its name.
    const QByteArray bytes = movie.readAll();
    QCOMPARE(bytes.mid(bytes.indexOf("theora") + 13, 6).toHex(), "000022000012");
}

void Views::comparisonAndReprojection() {
    const Sandbox sandbox;
    Driver user;
    Workbench& workbench = user.workbench;
    user.open(sandbox.scan("scan.json"));
    user.reconstruct();
    user.choose("Filter", "cosine");
    user.reconstruct();
    user.step("Inspect");
    user.choose("Views", "Two side");
    QCOMPARE(workbench.panes().view().compared, 1);
    const Array expected = difference(workbench.runs().find(2)->volume.values.planes({20, 21}),
                                      workbench.runs().find(1)->volume.values.planes({20, 21}));
    QCOMPARE(workbench.panes().image(Pane::difference)->values.values(), expected.values());
    QCOMPARE_GT(meanSize(*workbench.panes().image(Pane::difference)), 0);
    user.wheel(user.view(Pane::reference), 3, Qt::ControlModifier);
    QCOMPARE(workbench.panes().view().cameras.at(Pane::xy).zoom, std::pow(1.25, 3));
    QCOMPARE_LT(
        std::abs(user.view(Pane::xy).pointToWidget().m11() / user.view(Pane::reference).pointToWidget().m11() - 1),
        0.01);

    // Beside its own live slice, a volume shows no difference.
    user.choose("Compare with", "Live");
    QCOMPARE_LT(meanSize(*workbench.panes().image(Pane::difference)), 1e-4 * brain);
    QCOMPARE_LT(user.colourAt(Pane::difference, inBrain).lightness(), 40);

    user.choose("Views", "Reprojection");
    user.wheel(user.view(Pane::mismatch), 9);
    QCOMPARE(workbench.panes().gallery().entry(Pane::measured).request.index, 9);
    QCOMPARE_LT(meanSize(*workbench.panes().image(Pane::mismatch)),
                0.15 * meanSize(*workbench.panes().image(Pane::measured)));
    QCOMPARE_GT(user.colourAt(Pane::reprojected, {24, 20}).lightness(), 80);
}

void Views::axisOf2049_data() {
    QTest::addColumn<int>("axis");
    for (int axis = 0; axis < 3; ++axis) QTest::addRow("%c", "xyz"[axis]) << axis;
}

void Views::axisOf2049() {
    QFETCH(int, axis);
    const Sandbox sandbox;
    Driver user;
    Vector3<Index> size{24, 24, 24};
    size[axis] = 2049;
    // Only the very last plane has the top value.
    user.openVolumeOf(sandbox.path("volume.mha"), {size.x, size.y, size.z}, [axis](Vec3 at) {
        return at[axis] == 1024 ? 2 : at[axis] > 0 ? 1 : 0;
    });
    QCOMPARE_GT(shareBrighterThan(user.picture(user.window.views().volumeCanvas()), 130), 0);
    const Pane across = static_cast<Pane>(axis), along = axis == 2 ? Pane::xz : Pane::xy;
    user.wheel(user.view(across), 1024);
    QCOMPARE(user.workbench.panes().place(across).index, 2048);
    QCOMPARE(*user.workbench.panes().image(across)->valueAt({3, 3}), 2);
    user.click("Guides");
    const QPointF forwards = axis == 0 ? QPointF(500, 0) : QPointF(0, 500);
    QCOMPARE(user.colourAt(along, forwards).lightness(), 255);
    QCOMPARE(user.colourAt(along, -forwards).lightness(), 0);
}

}  // namespace tomodesk::gui
