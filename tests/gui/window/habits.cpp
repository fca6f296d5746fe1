#include <sys/resource.h>

#include <csignal>

#include "driver.hpp"
#include "engine/io/atomic_file.hpp"
#include "gui/panels/commands.hpp"
#include "sandbox.hpp"
#include "suites.hpp"

namespace tomodesk::gui {
namespace {

/// While it lives, a write fails once its file reaches `bytes`, as it does when the disk fills up.
class SmallDisk {
public:
    explicit SmallDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit small{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
    }
    ~SmallDisk() {
        setrlimit(RLIMIT_FSIZE, &before_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    rlimit before_{};
    void (*handler_)(int);
};

void startEndlessRun(Driver& user) {
    user.step("Reconstruct");
    user.choose("Algorithm", "sirt");
    user.type("iterations", "10000000");
    user.press(QKeySequence("Ctrl+R"));
    user.waitFor([&] { return user.workbench.panes().shownResult() != nullptr; }, "the first iteration");
}

}  // namespace

void Habits::everyOptionHasAField() {
    const Sandbox sandbox;
    Driver user;
    for (const Option& option : optionTable()) {
        if (option.step == Step::none) continue;
        const auto* field = user.window.findChild<QWidget*>(qt(option.name));
        QVERIFY2(field != nullptr && field->toolTip().contains("--" + qt(option.name)), option.name.data());
    }
    QCOMPARE_LE(user.window.minimumSizeHint().width(), 1366);
    QCOMPARE_LE(user.window.minimumSizeHint().height(), 700);
}

void Habits::badValuesUndoAndRedo() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    const JobDocument& document = user.workbench.document();
    const Job first = document.job();
    user.step("Geometry");

    user.type("source-axis", "far");
    QVERIFY(user.find<QLabel>("problem", &user.field("source-axis")).text().contains("far"));
    QVERIFY(document.job() == first && !user.window.commands().reconstruct->isEnabled());
    // A value that is good by itself, but doesn't fit the others.
    user.type("source-axis", "300");
    QVERIFY(user.find<QLabel>("problem").text().contains("300"));
    QVERIFY(!user.workbench.panes().image(Pane::xy) && !user.window.commands().reconstruct->isEnabled());
    user.type("source-axis", "150");
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find<QLabel>("problem"));
    const Job edited = document.job();
    const std::vector<float> slice = user.workbench.panes().image(Pane::xy)->values.values();
    user.choose("Beam", "parallel");
    QVERIFY(!document.job().has(keys::sourceAxis) && user.window.isWindowModified());

    while (user.workbench.document().history().canUndo()) user.press(QKeySequence("Ctrl+Z"));
    user.settle();
    QVERIFY(document.job() == first && !user.window.isWindowModified());
    QCOMPARE(user.find<QLineEdit>("Source to axis").text(), "100");
    for (int each = 0; each < 2; ++each) user.press(QKeySequence("Ctrl+Shift+Z"));
    user.settle();
    QVERIFY(document.job() == edited);
    QCOMPARE(user.workbench.panes().image(Pane::xy)->values.values(), slice);

    // Unsaved work is not given up unasked.
    user.drop(sandbox.scan("other.json"));
    user.answer(QMessageBox::Cancel);
    user.settle();
    QVERIFY(document.job() == edited);
    user.drop(sandbox.path("other.json"));
    user.answer(QMessageBox::Save);
    user.settle();
    QVERIFY(loadJob(sandbox.path("scan.json")) == edited && document.file() == sandbox.path("other.json"));
}

void Habits::badFileLeavesAllAsItWas() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    user.reconstruct();
    const Job job = user.workbench.document().job();
    const ResultPointer result = user.workbench.panes().shownResult();
    for (const QString name : {"<b>bold.tif", "<b>bold.json", "<b>bold.h5"}) {
        writeFile(sandbox.path(name), "not what it claims to be", true);
        user.open(sandbox.path(name));
        const auto& alert = user.find<QLabel>("alert");
        QVERIFY2(alert.text().contains(name) && alert.textFormat() == Qt::PlainText, qPrintable(alert.text()));
        QVERIFY(user.workbench.document().job() == job && user.workbench.panes().shownResult() == result);
        user.click("Dismiss");
    }
    user.settle();
    QCOMPARE_GT(user.colourAt(Pane::xy, inBrain).lightness(), 30);
}

void Habits::fullDiskLeavesTheEarlierFile() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    user.reconstruct();
    std::filesystem::create_directory(sandbox.path("out"));
    writeFile(sandbox.path("out/old.mha"), "earlier", true);
    {
        const SmallDisk disk(100'000);
        user.press(QKeySequence("Ctrl+E"));
        qobject_cast<QFileDialog*>(QApplication::activeModalWidget())->setOption(QFileDialog::DontConfirmOverwrite);
        user.answerWithPath(sandbox.path("out/old.mha"));
        user.settle();
    }
    QVERIFY(user.find<QLabel>("alert").text().contains("old.mha"));
    QCOMPARE(QDir(sandbox.path("out")).entryList(QDir::Files | QDir::Hidden), QStringList{"old.mha"});
    QCOMPARE(std::filesystem::file_size(sandbox.path("out/old.mha")), 7U);
    QVERIFY(user.workbench.runs().hasUnsaved());

    user.press(QKeySequence("Ctrl+E"));
    user.answerWithPath(sandbox.path("out/new.nrrd"));
    user.settle();
    QVERIFY(!user.workbench.runs().hasUnsaved() && user.workbench.messages().alert().isEmpty());
}

void Habits::queuePauseAndAnotherScanDuringARun() {
    const Sandbox sandbox;
    Driver user;
    Runs& runs = user.workbench.runs();
    const std::filesystem::path beads = sandbox.scan("beads.json", "beads");
    user.open(sandbox.scan("head.json"));
    startEndlessRun(user);
    user.click("Pause");
    user.waitFor([&] { return user.find<QLabel>("activity").text().endsWith("paused"); }, "the pause");

    user.drop(beads);
    user.answer(QMessageBox::Discard);
    user.waitFor([&] { return user.workbench.document().file() == beads && !user.workbench.panes().gallery().busy(); },
                 "the other scan");
    user.step("Reconstruct");
    user.click("Write to a file when done");
    for (const char* name : {"first.mha", "second.mha"}) {
        const qsizetype waiting = runs.queue().size();
        user.click("Add to queue");
        user.answerWithPath(sandbox.path(name));
        user.waitFor([&] { return runs.queue().size() > waiting; }, "the queue");
    }
    user.click("Remove from the queue");
    QCOMPARE(user.find<QListWidget>("queue").count(), 1);
    user.click("Pause");
    user.waitFor([&, before = runs.residuals().size()] { return runs.residuals().size() > before + 1; },
                 "more iterations");
    user.click("Stop");
    user.settle();

    QCOMPARE(runs.results().size(), 2);
    QCOMPARE(runs.results()[0]->state, Result::State::stopped);
    QVERIFY(runs.results()[0]->name.startsWith("head"));
    Progress progress;
    const std::vector<float> written = openVolume(sandbox.path("first.mha"), progress).values.values();
    QCOMPARE(written, Runner().reconstruct(loadJob(beads), progress).volume.values());
    QVERIFY(!std::filesystem::exists(sandbox.path("second.mha")));
}

void Habits::closingDuringARun() {
    const Sandbox sandbox;
    Driver user;
    user.open(sandbox.scan("scan.json"));
    startEndlessRun(user);
    QVERIFY(!user.window.close());
    user.answer(QMessageBox::Cancel);
    QVERIFY(user.window.isVisible() && user.workbench.runs().current());
    user.window.close();
    user.answer(QMessageBox::Close);
    user.answer(QMessageBox::Discard);
    user.waitFor([&] { return !user.window.isVisible() && !user.workbench.busy(); }, "the end of the run");
}

void Habits::paletteAndLayoutAreRemembered() {
    const Sandbox sandbox;
    const auto railLightness = [](Driver& user) {
        return user.picture(user.find<QWidget>("rail")).pixelColor(2, 600).lightness();
    };
    QList<int> sizes;
    {
        Driver user;
        user.open(sandbox.scan("scan.json"));
        QCOMPARE_GT(railLightness(user), 200);
        for (QAction* action : user.window.findChildren<QAction*>())
            if (action->text() == "&Dark") action->trigger();
        QCOMPARE_LT(railLightness(user), 60);
        auto& columns = user.find<QSplitter>("columns");
        const int before = columns.sizes()[0];
        user.drag(*columns.handle(1), {1, 300}, {61, 300});
        sizes = columns.sizes();
        QCOMPARE(sizes[0], before + 60);
        QVERIFY(user.window.close());
    }
    Driver user;
    QCOMPARE_LT(railLightness(user), 60);
    QCOMPARE(user.find<QSplitter>("columns").sizes(), sizes);
    auto& recent = user.find<QListWidget>("recent");
    user.click(*recent.viewport(), recent.visualItemRect(recent.item(0)).center());
    user.settle();
    QVERIFY(user.workbench.document().file() == sandbox.path("scan.json"));
}

void Habits::programAndItsFlags() {
    const Sandbox sandbox;
    const QString scan = pathText(sandbox.scan("scan.json")), shot = pathText(sandbox.path("shot.png"));
    QProcess program;
    const auto start = [&](const QStringList& arguments, bool display = true) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("XDG_CONFIG_HOME", pathText(sandbox.path("settings")));
        if (!display) {
            environment.remove("DISPLAY");
            environment.remove("WAYLAND_DISPLAY");
        }
        program.setProcessEnvironment(environment);
        program.start(QCoreApplication::applicationDirPath() + "/tomodesk-gui", arguments);
    };
    const auto run = [&](const QStringList& arguments, bool display = true) {
        start(arguments, display);
        return program.waitForFinished(-1) && program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1;
    };
    QCOMPARE(run({"--version"}, false), 0);
    QVERIFY(program.readAllStandardOutput().contains(QCoreApplication::applicationVersion().toUtf8()));
    QCOMPARE(run({scan, "--filter", "none-such"}, false), 2);
    QVERIFY(program.readAllStandardError().contains("--filter"));
    QCOMPARE(run({scan, "--source-axis=300", "--reconstruct", "--screenshot", shot}), 2);
    QCOMPARE(run({scan, "--filter=hann", "--reconstruct", "--screenshot", shot}), 0);
    const QImage picture(shot);
    const QRect views(picture.width() * 2 / 5, 110, picture.width() * 3 / 5 - 10, picture.height() / 4);
    QCOMPARE_GT(shareBrighterThan(picture.copy(views), 60), 0.1);

    // After a crash, the next window offers the unsaved job.
    start({scan, "--center=25"});
    const QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery");
    QTRY_VERIFY_WITH_TIMEOUT(!QDir(copies.path()).entryList({"*.json"}).isEmpty(), 120'000);
    program.kill();
    program.waitForFinished(-1);
    Driver user;
    user.waitFor([&] { return !user.workbench.recovery().busy(); }, "the search");
    user.click("Restore it");
    user.settle();
    QCOMPARE(user.workbench.document().job().text(keys::center), "25");
    QVERIFY(user.window.isWindowModified());
}

}  // namespace tomodesk::gui
