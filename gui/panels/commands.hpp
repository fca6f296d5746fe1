#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class ViewArea;

/// What menus, buttons and shortcuts share: actions that ask what they need to, and then call the workbench.
class Commands : public QObject {
public:
    Commands(Workbench& workbench, ViewArea& views, QWidget* window);

    /// These first ask about an unsaved job.
    void open(const std::filesystem::path& path);
    /// Asks whether to queue them or to join them.
    void openSeveral(const QList<std::filesystem::path>& paths);
    void openRecent(const Files::Recent& recent);
    void restoreJob();
    /// Asks about everything that would be lost, and then calls `close`.
    void confirmClosing(const std::function<void()>& close);

    QAction *openScan, *openFolder, *openVolume, *openSlices, *simulate, *saveJob, *saveJobAs, *copyCommand;
    QAction *openWorkspace, *saveWorkspace, *queueFolder, *runQueue, *joinScan, *joinFolder;
    QAction *exportVolume, *exportFigure, *exportMovie, *exportMotion;
    QAction *exportSurface, *exportTable, *exportChart, *exportReport, *exportMeasurements;
    QAction *undo, *redo;
    QAction *findAxis, *findGeometry, *reconstruct, *pause, *stop, *goOn, *discard, *takeSettings;
    QAction *fit, *guides, *smooth;
    /// In the order of Tool, without those that pick air.
    QList<QAction*> tools;

private:
    QAction* add(const QString& text, const QString& icon, const QKeySequence& keys, const QString& tip,
                 const std::function<void()>& run, const std::function<bool()>& enabled = {});
    void addFileCommands();
    void addExportCommands();
    void addResultCommands();
    void addRunCommands();
    void addViewCommands();
    bool showsEndedRun() const;
    /// Sentences on the volumes and measurements that are in no file.
    QStringList unsavedWork() const;
    void afterSavingJob(const std::function<void()>& proceed);
    void save(bool askName, const std::function<void()>& saved = {});
    void askForVolumeName(const std::function<void(const std::filesystem::path&)>& chosen);
    void recordTurn(const std::filesystem::path& path);
    /// Beside the job or the scan.
    std::filesystem::path suggestion(const char* ending) const;

    Workbench& workbench_;
    ViewArea& views_;
    QWidget* window_;
};

}  // namespace tomodesk::gui
