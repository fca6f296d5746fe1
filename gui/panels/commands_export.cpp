// The commands that write volumes, pictures and movies.

#include "engine/io/atomic_file.hpp"
#include "gui/panels/commands.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/panels/pictures.hpp"
#include "gui/views/canvas.hpp"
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
    exportPicture = add(
        "Export &picture…", "picture", QKeySequence("Ctrl+Shift+E"), "Write the views as they are on screen",
        [this] {
            askForPath(window_, Ask::newFile, "Export a picture", {"PNG (*.png)", "JPEG (*.jpg)", "TIFF (*.tif)"},
                       suggestion("-picture"), [this, picture = views_.grab().toImage()](const Path& path) {
                           workbench_.files().exportFile(path,
                                                         [picture, path](Progress&) { writePicture(picture, path); });
                       });
        },
        [this] { return !workbench_.panes().view().panes().isEmpty(); });
    exportMovie = add(
        "Export movie of a &turn…", "movie", {}, "Write one turn of the 3D view, at its size on screen",
        [this] {
            askForPath(window_, Ask::newFile, "Export a movie", {"Ogg Theora (*.ogv)"}, suggestion("-turn"),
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
    // One frame at a time, so that the window stays alive between them.
    auto* timer = new QTimer(dialog);
    const auto frames = std::make_shared<QList<QImage>>();
    connect(timer, &QTimer::timeout, dialog, [=, this] {
        const bool given = dialog->wasCanceled() || !views_.volumeCanvas().isVisible();
        if (!given) {
            const QImage frame = views_.volumeCanvas().turn(360.0 / frameCount);
            frames->append(frame.width() > widestFrame ? frame.scaledToWidth(widestFrame) : frame);
            dialog->setValue(static_cast<int>(frames->size()));
            if (frames->size() < frameCount) return;
        }
        timer->stop();
        dialog->deleteLater();
        if (given) return workbench_.messages().note("The movie was stopped, and nothing was written.");
        workbench_.files().exportFile(path, [frames, path](Progress& progress) {
            // The encoder writes by name and ignores failed writes, so the room is checked first.
            QTemporaryFile encoded;
            if (!encoded.open())
                throw InputError("no temporary file can be made in {}", QDir::tempPath().toStdString());
            const double mostBytes = 0.5 * frames->size() * frames->first().width() * frames->first().height();
            checkOutputFile(pathFrom(encoded.fileName()), mostBytes, true);
            writeMovie(*frames, encoded.fileName(), progress);
            writeFile(path, encoded.readAll().toStdString(), true);
        });
    });
    timer->start();
}

}  // namespace tomodesk::gui
