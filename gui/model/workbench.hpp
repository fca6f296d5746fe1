#pragma once

#include <QStringList>

#include "gui/model/day/presets.hpp"
#include "gui/model/day/scan_queue.hpp"
#include "gui/model/files.hpp"
#include "gui/model/health_check.hpp"
#include "gui/model/job_document.hpp"
#include "gui/model/panes.hpp"
#include "gui/model/recovery.hpp"
#include "gui/model/runs.hpp"
#include "gui/model/volume/analyzer.hpp"
#include "gui/model/volume/measurements.hpp"
#include "gui/model/volume/shaper.hpp"

namespace tomodesk::gui {

/// The job of a window and its runs, and the way to all other state. Widgets show it, and call it when the user acts;
/// no call waits for a worker.
class Workbench : public QObject {
    Q_OBJECT

public:
    Workbench();

    JobDocument& document() { return document_; }
    const JobDocument& document() const { return document_; }
    /// The settings of the next simulated scan.
    JobDocument& simulation() { return simulation_; }
    Messages& messages() { return messages_; }
    Runs& runs() { return runs_; }
    const Runs& runs() const { return runs_; }
    Panes& panes() { return panes_; }
    const Panes& panes() const { return panes_; }
    Files& files() { return files_; }
    Recovery& recovery() { return recovery_; }
    HealthCheck& health() { return health_; }
    Presets& presets() { return presets_; }
    ScanQueue& queue() { return queue_; }
    Measurements& measurements() { return measurements_; }
    const Measurements& measurements() const { return measurements_; }
    Shaper& shaper() { return shaper_; }
    Analyzer& analysis() { return analysis_; }
    const Analyzer& analysis() const { return analysis_; }
    /// Opens, resolves and saves jobs.
    Lane& jobLane() { return jobs_; }

    /// Null until one is open. It follows the document after a moment.
    const std::shared_ptr<const LoadedScan>& scan() const { return scan_; }
    /// The scan does not hold all that will be found for the document yet.
    bool searching() const { return jobs_.holds("resolve") || jobs_.holds("search"); }
    /// Why the job can't run; empty if it can.
    QString obstacle() const;
    /// Why the document's job could not be resolved at all; may be empty.
    const QString& unresolved() const { return unresolved_; }
    /// What is wrong with an option's value; empty if nothing is.
    QString problemWith(const Option& name) const;
    const QStringList& devices() const { return devices_; }
    /// Those whose work the user may be waiting for, the likeliest first.
    QList<Lane*> lanes();
    bool busy();

    /// A scan, a job file, a workspace, or a volume that tomodesk wrote. If that fails, all stays as it was.
    void open(const std::filesystem::path& path, const std::function<void()>& opened = {});
    /// Unsaved, unless `file` holds it. A scan that is `fresh` takes its scanner's preset.
    void open(const Job& job, const std::filesystem::path& file = {}, const std::function<void()>& opened = {},
              bool fresh = false);
    /// A job with no scan, whose options wait for one.
    void startJob(const Job& job);
    /// Gives the center and the tilt back to the data.
    void findAxis();
    /// Runs the job, or queues it, on its files as they are now. With an `output`, the volume is then written there.
    void reconstruct(const std::filesystem::path& output = {});
    /// Of a time series: makes that the job's time, and shows its volume if one was made, else its live slices.
    void showTime(Index time, JobDocument::Gesture gesture = JobDocument::single);
    /// Queues a run for each time.
    void reconstructAllTimes();
    /// With the latest run: to its end if it was stopped, else for more iterations.
    void goOn();
    /// Whether `latest` has had all the iterations that the job asks for, or has converged where it asks for none.
    bool needsMoreIterations(const Result& latest) const;

Q_SIGNALS:
    void changed();
    /// Only the progress of some work has changed.
    void progressed();

private:
    void adopt(const std::shared_ptr<const LoadedScan>& scan, const Job& saved, const std::filesystem::path& file);
    void resolve();
    void show(const std::shared_ptr<const LoadedScan>& scan);
    /// Does it once `scan_` has caught up with the document.
    void whenResolved(const std::function<void()>& action);
    /// The same, but if the scan's files have changed, they are first opened again.
    void whenCurrent(const std::function<void()>& action);

    JobDocument document_, simulation_;
    Messages messages_;
    std::shared_ptr<const LoadedScan> scan_;
    QString unresolved_;
    int openings_ = 0;
    QStringList devices_;
    Recovery recovery_;
    Runs runs_{messages_};
    Panes panes_{*this};
    Presets presets_{*this};
    Measurements measurements_{*this};
    HealthCheck health_;
    PerOpening<Opener> opener_{Opener()};
    Lane jobs_;
    Files files_{*this};
    ScanQueue queue_{*this};
    Analyzer analysis_{*this};
    Shaper shaper_{*this};
};

}  // namespace tomodesk::gui
