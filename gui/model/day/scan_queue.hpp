#pragma once

#include <QSet>

#include "gui/model/display/field_of_view.hpp"
#include "gui/model/gallery.hpp"

namespace tomodesk {
struct Measures;
}

namespace tomodesk::gui {

class Workbench;

/// Scans that wait for the workbench's job, which a batch of the engine takes to files. No call waits for a worker.
class ScanQueue {
public:
    struct Entry {
        enum class State { waiting, running, done, failed };

        std::filesystem::path scan;
        State state = State::waiting;
        /// Why it failed, or else what was measured.
        QString note;
        QStringList findings;
        /// Once it is done: the volume, its middle slice in few pixels, and what the scan saw of it.
        std::filesystem::path volume;
        ImagePointer thumbnail;
        std::shared_ptr<const FieldOfView> field;
        /// The options that shaped it.
        Job shaping;
        std::shared_ptr<const Measures> measures;

        bool operator==(const Entry&) const = default;
    };

    struct Outputs {
        std::filesystem::path folder;
        QString extension = ".mha";
        bool overwrite = false;
        /// Each scan is measured, and gets a line in one table.
        bool summary = false;
        /// The names of the engine's steps on the volume that are wanted.
        QSet<QString> steps;
    };

    explicit ScanQueue(Workbench& workbench) : workbench_(workbench) {}

    const QList<Entry>& entries() const { return entries_; }
    const Outputs& outputs() const { return outputs_; }
    void editOutputs(const std::function<void(Outputs&)>& edit);
    /// The gray scale that all thumbnails share.
    Interval window() const;
    bool running() const { return lane_.holds("batch"); }
    /// Why it can't start; empty if it can.
    QString obstacle() const;
    Lane& lane() { return lane_; }

    /// Those that are there already are left out. With no job, the first is opened to make one.
    void add(const QList<std::filesystem::path>& scans);
    /// In place of those that are there, unless it is running.
    void restore(const QList<std::filesystem::path>& scans);
    /// Each folder in it, and each file that may be a scan.
    void addAllIn(const std::filesystem::path& folder);
    /// Not while it runs.
    void remove(qsizetype index);
    /// Runs all that are not done, each from its checkpoint if it has one.
    void start();
    /// Shows a finished volume in the Inspect step.
    void open(qsizetype index);

private:
    void append(const QList<std::filesystem::path>& scans);
    void update(const Entry& entry);
    /// `summary` is the file that it has written, if any.
    void endBatch(const std::filesystem::path& summary = {});

    Workbench& workbench_;
    QList<Entry> entries_;
    Outputs outputs_;
    /// Written for these entries, so a later run of them may replace it.
    std::filesystem::path summary_;
    Lane lane_;
};

}  // namespace tomodesk::gui
