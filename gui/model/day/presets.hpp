// Scanner presets: job files with no scan, in the user's configuration folder.
#pragma once

#include <QStringList>

#include "gui/model/loaded_scan.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

class Workbench;

struct Preset {
    QString name;
    Job job;
};

QString presetFolder();

/// The options of `job` that describe the scanner and its corrections, and not one scan or its volume.
Job scannerPart(const Job& job);

/// `job` with the preset's options, but for those that the scan's own files supply. `plain` is the scan with no
/// options.
Job withPreset(Job job, const Job& preset, const ResolvedJob& plain);

/// For the job of a new scan: gives it the preset that was `chosen` for it, or else, unless it has such options of its
/// own, the one that was last used for frames of this format and size. Returns that. It opens the scan.
Preset takePreset(Job& job, const Preset& chosen, Progress& progress);

/// The presets of a workbench. No call waits for a worker.
class Presets {
public:
    explicit Presets(Workbench& workbench) : workbench_(workbench) {}

    const QStringList& names() const { return names_; }
    /// The one that the job has taken; its name is empty if there is none.
    const Preset& inUse() const { return inUse_; }
    void setInUse(const Preset& preset) { inUse_ = preset; }
    /// Its values that the job still has, which hold for every scan of a queue.
    Job sharedOptions() const;

    void list();
    /// After each of these, the next scan with such frames takes that preset. An empty name takes none.
    void save(const QString& name);
    void choose(const QString& name);
    void remove(const QString& name);

private:
    void write(const QString& name, const Job& job);

    Workbench& workbench_;
    QStringList names_;
    Preset inUse_;
};

}  // namespace tomodesk::gui
