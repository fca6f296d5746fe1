#include "gui/panels/commands.hpp"

#include "gui/model/day/workspace_file.hpp"
#include "gui/model/search.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/views/view_area.hpp"

namespace tomodesk::gui {

using Path = std::filesystem::path;

Commands::Commands(Workbench& workbench, ViewArea& views, QWidget* window)
    : workbench_(workbench), views_(views), window_(window) {
    undo = workbench.document().history().createUndoAction(this, "&Undo");
    undo->setIcon(symbol("undo"));
    undo->setShortcuts(QKeySequence::Undo);
    redo = workbench.document().history().createRedoAction(this, "&Redo");
    redo->setIcon(symbol("redo"));
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    addFileCommands();
    addExportCommands();
    addResultCommands();
    addRunCommands();
    addViewCommands();
}

QAction* Commands::add(const QString& text, const QString& icon, const QKeySequence& keys, const QString& tip,
                       const std::function<void()>& run, const std::function<bool()>& enabled) {
    auto* action = new QAction(icon.isEmpty() ? QIcon() : symbol(icon), text, this);
    action->setShortcut(keys);
    action->setToolTip(plainTip(keys.isEmpty() ? tip : tip + " (" + keys.toString(QKeySequence::NativeText) + ")"));
    connect(action, &QAction::triggered, this, [this, run] {
        // A value that is half typed counts, also when a shortcut leaves the focus where it is.
        if (auto* edit = qobject_cast<QLineEdit*>(window_->focusWidget())) Q_EMIT edit->editingFinished();
        run();
    });
    if (enabled) {
        action->setEnabled(enabled());
        connect(&workbench_, &Workbench::changed, action, [action, enabled] { action->setEnabled(enabled()); });
    }
    return action;
}

void Commands::addFileCommands() {
    const auto hasScan = [this] { return workbench_.scan() != nullptr; };
    const auto asScan = [this](const Path& path) { open(path); };
    const auto asVolume = [this](const Path& path) { workbench_.files().openVolume(path); };
    const auto asking = [this](Ask what, const QString& title, const QStringList& filters, auto chosen) {
        return [=, this] {
            const Path lastFolder = pathFrom(workbench_.files().recent().value(0).path).parent_path();
            askForPath(window_, what, title, filters, lastFolder, chosen);
        };
    };
    openScan = add("&Open scan or job…", "file", QKeySequence::Open,
                   "A scanner's settings file, a stack of projections, an HDF5 file or a saved job",
                   asking(Ask::file, "Open a scan or a job", filtersFor(FileUse::readScan), asScan));
    openFolder = add("Open &folder of projections…", "start", QKeySequence("Ctrl+Shift+O"),
                     "A scanner's folder, or one of TIFF or PNG images",
                     asking(Ask::folder, "Open a folder of projections", {}, asScan));
    openVolume = add("Open &volume…", "reconstruct", QKeySequence("Ctrl+Alt+O"), "Inspect a saved volume, with no scan",
                     asking(Ask::file, "Open a volume", filtersFor(FileUse::readVolume), asVolume));
    openSlices = add("Open folder of s&lices…", "", {}, "Inspect a volume that was saved as TIFF slices",
                     asking(Ask::folder, "Open a folder of slices", {}, asVolume));
    const auto asPart = [this](const Path& path) {
        Job job = Job(workbench_.document().job()).unset(keys::heights);
        job.inputs.push_back(Job(path).inputs.front());
        workbench_.open(job);
    };
    const QString joinTip = "Make one volume of this scan and another height of the same sample";
    joinScan = add("&Join another scan…", "", {}, joinTip,
                   asking(Ask::file, "Join another scan", filtersFor(FileUse::readScan), asPart), hasScan);
    joinFolder = add("Join a&nother folder…", "", {}, joinTip,
                     asking(Ask::folder, "Join another folder of projections", {}, asPart), hasScan);
    const QStringList workspaces{QString("Workspace (*%1)").arg(workspaceExtension)};
    openWorkspace = add("Open &workspace…", "", {}, "A job with its volumes and measurements",
                        asking(Ask::file, "Open a workspace", workspaces, asScan));
    saveWorkspace = add(
        "Save wor&kspace…", "save", QKeySequence("Ctrl+Alt+S"),
        "Save the job, the volumes and their measurements, to go on later",
        [this, workspaces] {
            const Path last = workbench_.files().workspace();
            askForPath(window_, Ask::newFile, "Save the workspace", workspaces,
                       last.empty() ? suggestion(workspaceExtension) : last, [this](Path path) {
                           workbench_.files().saveWorkspace(isWorkspaceFile(path) ? path : path += workspaceExtension);
                       });
        },
        [this] { return workbench_.scan() || !workbench_.runs().results().isEmpty(); });
    queueFolder = add("&Add a folder of scans…", "start", {}, "Put each scan in a folder into the queue",
                      asking(Ask::folder, "Add a folder of scans", {},
                             [this](const Path& path) { workbench_.queue().addAllIn(path); }));
    simulate =
        add("Si&mulate a scan", "play", {}, "Scan a phantom with the settings of the Start step, and open the result",
            [this] { afterSavingJob([this] { workbench_.files().simulate(); }); });
    saveJob = add(
        "&Save job", "save", QKeySequence::Save, "Save all settings, to repeat this reconstruction",
        [this] { save(false); }, hasScan);
    saveJobAs = add(
        "Save job &as…", "", QKeySequence("Ctrl+Shift+S"), "Save the job under another name", [this] { save(true); },
        hasScan);
    copyCommand = add(
        "&Copy as command line", "copy", QKeySequence("Ctrl+Shift+C"),
        "The command that makes the same volume with no window",
        [this] {
            QGuiApplication::clipboard()->setText(commandText(workbench_.document().job()));
            workbench_.messages().note("Copied the command line.");
        },
        hasScan);
}

void Commands::addRunCommands() {
    Runs& runs = workbench_.runs();
    const auto running = [&runs] { return runs.current().has_value(); };
    reconstruct = add(
        "&Reconstruct", "play", QKeySequence("Ctrl+R"), "Reconstruct the whole volume, after any runs before it",
        [this] {
            if (!workbench_.panes().view().writeWhenDone) return workbench_.reconstruct();
            askForVolumeName([this](const Path& path) { workbench_.reconstruct(path); });
        },
        [this] { return workbench_.obstacle().isEmpty(); });
    findAxis = add(
        "&Find the axis", "find", QKeySequence("Ctrl+F"), "Search the scan for its center of rotation and its tilt",
        [this] { workbench_.findAxis(); },
        [this] { return workbench_.scan() && workbench_.scan()->resolved.circular; });
    findGeometry = add(
        "Find the &whole geometry", "geometry", {}, "Also search for the central row and the detector's slant",
        [this] {
            workbench_.document().edit(seekingGeometry(workbench_.document().job(), workbench_.scan()->resolved),
                                       "search for the geometry");
        },
        [this] {
            return workbench_.scan() && workbench_.scan()->alignable() &&
                   workbench_.scan()->resolved.get(keys::beam) == "cone" &&
                   workbench_.scan()->resolved.has(keys::slant);
        });
    pause = add(
        "&Pause", "pause", QKeySequence("Ctrl+P"), "Hold the run, or let it continue",
        [&runs] { runs.lane().setPaused(!runs.lane().paused()); }, running);
    pause->setCheckable(true);
    connect(&runs.lane(), &Lane::changed, this, [this, &runs] { pause->setChecked(runs.lane().paused()); });
    stop = add(
        "&Stop", "stop", QKeySequence("Ctrl+."),
        "End the run and keep what it has computed; the next in the queue then starts", [&runs] { runs.stop(); },
        running);
    goOn = add(
        "&Go on", "redo", QKeySequence("Ctrl+G"), "Finish the latest run, or add iterations to it",
        [this] { workbench_.goOn(); },
        [this, &runs] { return workbench_.obstacle().isEmpty() && runs.resumable(workbench_.document().job()); });
    runQueue = add(
        "Run the q&ueue", "play", {}, "Apply the job to each scan of the queue that is not done",
        [this] { workbench_.queue().start(); }, [this] { return workbench_.queue().obstacle().isEmpty(); });
    discard = add(
        "&Discard this volume", "close", {}, "Free the memory of the volume that is shown",
        [this, &runs] {
            const ResultPointer result = workbench_.panes().shownResult();
            const bool saved = runs.isSaved(result->id);
            if (saved && workbench_.measurements().shown().isEmpty()) return runs.discard(result->id);
            askQuestion(window_,
                        "Volume " + result->title() + (saved ? " has measurements." : " has not been exported.") +
                            " Discard it?",
                        QMessageBox::Discard, [&runs, id = result->id](auto) { runs.discard(id); });
        },
        [this] { return showsEndedRun(); });
    takeSettings = add(
        "Take this volume's se&ttings", "undo", {}, "Make the job what it was when the volume that is shown was made",
        [this] {
            const Job job = workbench_.panes().shownResult()->scan->job;
            if (job.scan() == workbench_.document().job().scan())
                return workbench_.document().edit(job, "return to a volume's settings");
            afterSavingJob([this, job] { workbench_.open(job); });
        },
        [this] {
            const ResultPointer result = workbench_.panes().shownResult();
            return result && result->scan && !sameVolume(result->scan->job, workbench_.document().job());
        });
    connect(&workbench_, &Workbench::changed, this,
            [this, running] { reconstruct->setText(running() ? "Add to &queue" : "&Reconstruct"); });
}

void Commands::addViewCommands() {
    const QList<QStringList> rows{
        {"&Crosshair", "point", "C", "Move the crosshair, or drag the axis", "Crosshair"},
        {"&Window and level", "contrast", "W",
         "Drag sideways for contrast, up and down for brightness; the right button always does", "Contrast"},
        {"&Pan and zoom", "move", "P", "Drag to pan, wheel to zoom; the middle button and Ctrl+wheel always do", "Pan"},
        {"&Distance and profile", "line", "D", "Drag a line to measure it and plot the values along it", "Line"},
        {"&Angle", "angle", "A", "Click an end, the vertex and the other end", "Angle"},
        {"C&ircle", "circle", "O", "Click three points of the rim", "Circle"},
        {"&Mean in a box", "box", "M", "Drag a box for the mean and deviation in it", "Box"},
        {"&Region of interest", "region", "R",
         "Drag on a slice to choose what to reconstruct, keep or measure, or on a projection to crop", "Region"},
        {"&Turn the volume", "shape", "T", "Drag around the middle of a slice", "Turn"}};
    auto* group = new QActionGroup(this);
    for (const QStringList& row : rows) {
        const auto tool = static_cast<Tool>(tools.size());
        tools.append(add(
            row[0], row[1], QKeySequence(row[2]), row[3],
            [this, tool] { workbench_.panes().setView(&ViewSettings::tool, tool); },
            [this, tool] {
                const Page page = workbench_.panes().view().page;
                if (tool == Tool::angle || tool == Tool::circle) return page == Page::measure;
                if (tool == Tool::turn) return page == Page::shape;
                return tool != Tool::region || page <= Page::reconstruct || page == Page::shape ||
                       page == Page::segment;
            }));
        group->addAction(tools.last())->setCheckable(true);
        tools.last()->setIconText(row[4]);
    }
    fit = add("&Fit views", "fit", QKeySequence("F"), "Undo all zooming, panning and turning",
              [this] { views_.resetCameras(); });
    guides = add("&Guides", "guides", QKeySequence("G"), "Show the crosshair, the axis and outlines",
                 [this] { workbench_.panes().setView(&ViewSettings::guides, !workbench_.panes().view().guides); });
    smooth = add("&Smooth pixels", "", {}, "Interpolate between pixels",
                 [this] { workbench_.panes().setView(&ViewSettings::smooth, !workbench_.panes().view().smooth); });
    fit->setIconText("Fit");
    guides->setCheckable(true);
    smooth->setCheckable(true);
    follow(workbench_, window_, [this] {
        for (int at = 0; at < tools.size(); ++at)
            tools[at]->setChecked(static_cast<Tool>(at) == workbench_.panes().view().tool);
        guides->setChecked(workbench_.panes().view().guides);
        smooth->setChecked(workbench_.panes().view().smooth);
    });
}

bool Commands::showsEndedRun() const {
    const ResultPointer result = workbench_.panes().shownResult();
    return result && result->state != Result::State::running;
}

void Commands::open(const Path& path) {
    const auto proceed = [this, path] { afterSavingJob([this, path] { workbench_.open(path); }); };
    if (!isWorkspaceFile(path) || unsavedWork().isEmpty()) return proceed();
    askQuestion(window_, unsavedWork().join(' ') + " Open the workspace in their place?", QMessageBox::Open,
                [proceed](auto) { proceed(); });
}

void Commands::openSeveral(const QList<Path>& paths) {
    const auto join = [this, paths] {
        afterSavingJob([this, paths] { workbench_.open(Job().setScans(paths), {}, {}, true); });
    };
    askWhich(window_, QString("Are these %1 scans separate samples, or heights of one tall sample?").arg(paths.size()),
             {{"Queue each", [this, paths] { workbench_.queue().add(paths); }}, {"Join into one volume", join}});
}

void Commands::openRecent(const Files::Recent& recent) {
    if (recent.isVolume) return workbench_.files().openVolume(pathFrom(recent.path));
    open(pathFrom(recent.path));
}

void Commands::restoreJob() {
    afterSavingJob([this, job = *workbench_.recovery().offered()] {
        workbench_.open(job, {}, [this] { workbench_.recovery().withdrawOffer(); });
    });
}

void Commands::afterSavingJob(const std::function<void()>& proceed) {
    if (!workbench_.scan() || !workbench_.document().modified()) return proceed();
    askQuestion(window_, "The job for " + scanName(workbench_.document().job()) + " has changed. Save it?",
                QMessageBox::Save | QMessageBox::Discard, [this, proceed](QMessageBox::StandardButton answer) {
                    if (answer == QMessageBox::Save) return save(false, proceed);
                    proceed();
                });
}

QStringList Commands::unsavedWork() const {
    QStringList losses;
    if (workbench_.runs().hasUnsaved()) losses << "A volume has not been exported.";
    if (workbench_.measurements().modified()) losses << "The measurements are in no saved workspace.";
    return losses;
}

void Commands::confirmClosing(const std::function<void()>& close) {
    QStringList losses;
    if (workbench_.runs().current()) losses << "A reconstruction is running.";
    if (workbench_.files().lane().busy()) losses << "A file is being read or written.";
    if (workbench_.queue().running()) losses << "The queue is running.";
    losses += unsavedWork();
    if (losses.isEmpty()) return afterSavingJob(close);
    askQuestion(window_, losses.join(' ') + " Close anyway?", QMessageBox::Close,
                [this, close](auto) { afterSavingJob(close); });
}

void Commands::save(bool askName, const std::function<void()>& saved) {
    const Path file = workbench_.document().file();
    if (!askName && !file.empty()) return workbench_.files().saveJob(file, saved);
    askForPath(window_, Ask::newFile, "Save the job", {"Job (*.json)"}, file.empty() ? suggestion(".json") : file,
               [this, saved](const Path& path) { workbench_.files().saveJob(path, saved); });
}

Path Commands::suggestion(const char* ending) const {
    const JobDocument& document = workbench_.document();
    Path base = !document.file().empty() ? document.file()
                : workbench_.scan()      ? document.job().scan()
                                         : pathFrom(workbench_.files().recent().value(0).path);
    if (!base.has_filename()) base = base.parent_path();
    return base.replace_extension() += ending;
}

}  // namespace tomodesk::gui
