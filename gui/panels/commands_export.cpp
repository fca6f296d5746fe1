// The commands that write volumes, pictures and movies.

#include "engine/io/atomic_file.hpp"
#include "engine/job/motion_table.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/canvas.hpp"
#include "gui/views/figure.hpp"
#include "gui/views/movie.hpp"
#include "gui/views/view_area.hpp"

namespace tomodesk::gui {

using Path = std::filesystem::path;

void Commands::addExportCommands() {
    exportVolume = add(
        "Export vol&ume…", "export", QKeySequence("Ctrl+E"), "Write the volume that is shown, with its true voxel size",
        [this] {
            askForVolumeName([this, result = workbench_.panes().shownResult()](const Path& path) {
                workbench_.files().exportVolume(result, path, workbench_.document().job());
            });
        },
        [this] { return showsEndedRun(); });
    exportMotion = add(
        "Export mo&tion…", "file", {}, "Write the shift of each projection as a table",
        [this] {
            askForPath(window_, Ask::newFile, "Export the motion", {"CSV (*.csv)"}, suggestion("-motion"),
                       [this, scan = workbench_.scan()](const Path& path) {
                           workbench_.files().exportFile(
                               path, [scan, path](Progress&) { writeFile(path, motionTable(scan->resolved), true); });
                       });
        },
        [this] { return workbench_.scan() && workbench_.scan()->resolved.learned.motion && !workbench_.searching(); });
    exportFigure = add(
        "Export fi&gure…", "picture", QKeySequence("Ctrl+Shift+E"),
        "Write the views with scale bars and a color bar, at the size that the Export step gives",
        [this] {
            askForPath(window_, Ask::newFile, "Export a figure", {"PNG (*.png)", "JPEG (*.jpg)", "TIFF (*.tif)"},
                       suggestion("-figure"), [this](const Path& path) {
                           workbench_.files().exportFile(path, [figure = Figure::of(workbench_, views_), path](
                                                                   Progress&) { writePicture(figure.paint(), path); });
                       });
        },
        [this] { return !workbench_.panes().view().panes().isEmpty(); });
    exportMovie = add(
        "Export movie of a &turn…", "movie", {}, "Write one turn of the 3D view, at its size on screen",
        [this] {
            askForPath(window_, Ask::newFile, "Export a movie", movieFilters(), suggestion("-turn"),
                       [this](const Path& path) { recordTurn(path); });
        },
        [this] {
            const ResultPointer result = workbench_.panes().shownResult();
            return result && result->renderable() && workbench_.panes().view().panes().contains(Pane::rendering);
        });
}

void Commands::askForVolumeName(const std::function<void(const Path&)>& chosen) {
    askForPath(window_, Ask::newFile, "Write the volume", filtersFor(FileUse::writeVolume), suggestion("-volume"),
               chosen);
}

void Commands::recordTurn(const Path& path) {
    constexpr int frameCount = 90, widestFrame = 1920;
    auto* dialog = new QProgressDialog("Rendering the turn…", "Stop", 0, frameCount + 1, window_);
    dialog->setMinimumDuration(0);
    dialog->setWindowTitle("Export a movie");
    dialog->show();
    const QSize onScreen = views_.volumeCanvas().size() * window_->devicePixelRatio();
    const QSize size = onScreen * std::min(1.0, 1.0 * widestFrame / onScreen.width());
    // One frame at a time, so that the window stays alive between them.
    auto* timer = new QTimer(dialog);
    const auto frames = std::make_shared<QList<QImage>>();
    connect(timer, &QTimer::timeout, dialog, [=, this] {
        const bool given = dialog->wasCanceled() || !views_.volumeCanvas().isVisible();
        if (!given) {
            views_.volumeCanvas().turn(360.0 / frameCount);
            frames->append(views_.volumeCanvas().picture(size, false).first);
            dialog->setValue(static_cast<int>(frames->size()));
            if (frames->size() < frameCount) return;
        }
        timer->stop();
        dialog->deleteLater();
        if (given) return workbench_.messages().note("The movie was stopped, and nothing was written.");
        workbench_.files().exportFile(path,
                                      [frames, path](Progress& progress) { writeMovie(*frames, path, progress); });
    });
    timer->start();
}

}  // namespace tomodesk::gui
